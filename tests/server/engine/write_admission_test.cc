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
  absl::StatusOr<bool> Admit(Write write) {
    return admission_.Admit({std::move(write), Clock::time_point::max()}, state_);
  }

  // So many that memory is read anew.
  absl::Status AdmitMany(const Change& change) {
    return Admit(WriteOf(std::vector(1000, change))).status();
  }

  absl::StatusOr<bool> Move(const std::string& from, const std::string& to) {
    Write write;
    write.SetFeed("feed", from, {to});
    return Admit(std::move(write));
  }

  const Change block_ = Link("a", "b", graph::Relation::kBlock);
  uint64_t in_use_ = 0;
  const Options options_ = {.memory_limit_bytes = kLimit,
                            .memory_in_use = [this] { return in_use_; }};
  metrics::Registry registry_;
  WriteAdmission admission_{options_, registry_};
  AdmissionState state_;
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

TEST_F(WriteAdmissionTest, UnderACooldownRemovalsDrawOnTheReserve) {
  const Change removal = {Change::Action::kUnlink, "a", "b"};
  state_.has_cooldown = true;
  for (in_use_ = kLimit + 1; in_use_ <= kLimit + kReserve; in_use_ += kReserve / 16) {
    ASSERT_OK(AdmitMany(removal));
  }
  EXPECT_THAT(AdmitMany(removal), Fails(Code::kResourceExhausted, "reserve"));
  EXPECT_OK(AdmitMany({Change::Action::kRetractEdge, "a", "b"}));
  state_.has_cooldown = false;
  EXPECT_OK(AdmitMany(removal));
}

TEST_F(WriteAdmissionTest, WithdrawingDrawsOnTheReserve) {
  Change change = {.action = Change::Action::kSetVisibility, .source = "a", .withdrawn = true};
  for (in_use_ = kLimit + 1; in_use_ <= kLimit + kReserve; in_use_ += kReserve / 16) {
    ASSERT_OK(AdmitMany(change));
  }
  EXPECT_THAT(AdmitMany(change), Fails(Code::kResourceExhausted, "reserve"));
  change.withdrawn = false;
  EXPECT_OK(AdmitMany(change));
}

TEST_F(WriteAdmissionTest, WritesOfOneGroupShareTheLimitOnLabelKeys) {
  const auto set = [&](const std::string& key, std::string_view value) {
    const graph::Label labels[] = {{key, value}};
    return Admit(WriteOf({{.action = Change::Action::kSetLabels, .source = "a", .labels = labels}}))
        .status();
  };
  for (int key = 0; key < 32; ++key) ASSERT_OK(set(std::to_string(key), "yes"));
  EXPECT_THAT(set("more", "yes"), Fails(Code::kInvalidArgument, "33 keys"));
  EXPECT_OK(set("more", ""));
  EXPECT_OK(set("0", "no"));
}

TEST_F(WriteAdmissionTest, AFeedMovesOnceAndItsRetryIsNotLogged) {
  EXPECT_TRUE(Move("", "1").value());
  EXPECT_FALSE(Move("", "1").value());
  EXPECT_TRUE(Move("1", "2").value());
  EXPECT_THAT(Move("", "1").status(), Fails(Code::kAborted, "\"2\""));
}

TEST_F(WriteAdmissionTest, ARefusedWriteLeavesItsFeedAlone) {
  Write write = WriteOf({Link("a", "b")});
  write.SetFeed("feed", "", {"1"});
  state_.spare_nodes = 0;
  EXPECT_THAT(Admit(write).status(), Fails(Code::kResourceExhausted, "nodes"));
  EXPECT_EQ(admission_.Admit({write, Clock::now()}, state_).status().code(),
            Code::kDeadlineExceeded);
  EXPECT_TRUE(state_.feeds.empty());
}

}  // namespace
}  // namespace mutuals::engine
