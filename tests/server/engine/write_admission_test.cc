// Which writes are logged.
#include "server/engine/write_admission.h"

#include "tests/server/engine/test_engine.h"
#include "tests/server/status_matchers.h"

namespace mutuals::engine {
namespace {

using graph::Change;

constexpr uint64_t kLimit = 1 << 30;
constexpr uint64_t kReserve = kLimit / 16;

class WriteAdmissionTest : public testing::Test {
 protected:
  absl::StatusOr<bool> Admit(Write write, size_t spare_nodes = graph::kMaxNodes) {
    return admission_.Admit({std::move(write), Clock::time_point::max()}, spare_nodes, feeds_);
  }

  // So many that memory is read anew.
  absl::Status AdmitMany(const Change& change) {
    return Admit(WriteOf(std::vector(1000, change))).status();
  }

  absl::StatusOr<bool> Move(const std::string& from, const std::string& to) {
    Write write;
    write.SetFeed("feed", from, to);
    return Admit(std::move(write));
  }

  const Change block_ = Link("a", "b", graph::Relation::kBlock);
  uint64_t in_use_ = 0;
  const Options options_ = {.memory_limit_bytes = kLimit,
                            .memory_in_use = [this] { return in_use_; }};
  metrics::Registry registry_;
  WriteAdmission admission_{options_, registry_};
  Feeds feeds_;
};

TEST_F(WriteAdmissionTest, AFullServerTakesOnlyWhatRemovesOrProtects) {
  in_use_ = kLimit + 1;
  EXPECT_THAT(AdmitMany(Link("a", "b")), Fails(Code::kResourceExhausted, "memory limit"));
  EXPECT_OK(AdmitMany({Change::Action::kUnlink, "a", "b"}));
  EXPECT_OK(AdmitMany({Change::Action::kDeleteNode, "a"}));
  EXPECT_OK(
      AdmitMany({.action = Change::Action::kSetVisibility, .source = "a", .suggestible = false}));
  EXPECT_OK(AdmitMany(Link("a", "b", graph::Relation::kDismissal)));
  for (int i = 0; i < 100; ++i) ASSERT_OK(AdmitMany(block_));
}

TEST_F(WriteAdmissionTest, TheReserveIsBoundedAndComesBackWithTheMemory) {
  for (int round = 0; round < 2; ++round) {
    for (in_use_ = kLimit + 1; in_use_ <= kLimit + kReserve; in_use_ += kReserve / 16) {
      ASSERT_OK(AdmitMany(block_));
    }
    EXPECT_THAT(AdmitMany(block_), Fails(Code::kResourceExhausted, "reserve"));
    in_use_ = kLimit;
    EXPECT_OK(AdmitMany(block_));
  }
}

TEST_F(WriteAdmissionTest, TheReserveIsNotSpentByChangesThatTakeNothingNorByOtherGrowth) {
  in_use_ = kLimit + 1;
  ASSERT_OK(AdmitMany(block_));
  in_use_ = 2 * kLimit;
  ASSERT_OK(AdmitMany(block_));

  in_use_ = kLimit;
  ASSERT_OK(AdmitMany(block_));
  in_use_ = 2 * kLimit;
  for (int i = 0; i < 100; ++i) ASSERT_OK(AdmitMany(block_));
}

TEST_F(WriteAdmissionTest, AFeedMovesOnceAndItsRetryIsNotLogged) {
  EXPECT_TRUE(Move("", "1").value());
  EXPECT_FALSE(Move("", "1").value());
  EXPECT_TRUE(Move("1", "2").value());
  EXPECT_THAT(Move("", "1").status(), Fails(Code::kAborted, "\"2\""));
}

TEST_F(WriteAdmissionTest, ARefusedWriteLeavesItsFeedAlone) {
  Write write = WriteOf({Link("a", "b")});
  write.SetFeed("feed", "", "1");
  EXPECT_THAT(Admit(write, /*spare_nodes=*/0).status(), Fails(Code::kResourceExhausted, "nodes"));
  EXPECT_EQ(admission_.Admit({write, Clock::now()}, graph::kMaxNodes, feeds_).status().code(),
            Code::kDeadlineExceeded);
  EXPECT_TRUE(feeds_.empty());
}

}  // namespace
}  // namespace mutuals::engine
