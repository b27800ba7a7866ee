// A group of a million members is read only when nothing else can decide a page.
#include <gmock/gmock.h>

#include "core/rank/search/buffers.h"
#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

using testing::ElementsAre;

constexpr size_t kMembers = 1'000'000;
// Reading a member costs more than one unit of work, so this covers under a hundredth of them.
constexpr uint64_t kLittleWork = kMembers / 100;

// Members 10 to 19 have two followers, and are the most followed. Member 1 has a friend whose
// friends they are, and member 2 is in a club with them. Member 0 has nothing else.
class HugeGroupTest : public testing::Test {
 protected:
  HugeGroupTest() {
    const std::vector<std::string> ids = Numbered("", kMembers);
    std::vector<graph::Change> changes = {Add("1", "friend"), Join("2", "club")};
    for (const std::string& id : ids) changes.push_back(Join(id, "everyone"));
    for (const std::string& id : std::span(ids).subspan(10, 10)) {
      changes.insert(changes.end(), {Add("friend", id), Add("fan", id), Join(id, "club")});
    }
    graph_.Apply(changes);
    view_ = graph_.Publish();
  }

  std::vector<std::string_view> Offered(std::string_view viewer, uint32_t limit,
                                        rank::Meter& meter) {
    std::vector<std::string_view> ids;
    const rank::Query query = {.viewer = view_->Find(viewer), .limit = limit};
    for (const rank::Suggestion& each : rank::Suggest(*view_, query, scratch_, meter)) {
      ids.push_back(view_->Id(each.node));
    }
    return ids;
  }

  graph::Graph graph_{graph::Kind::kFollows};
  std::shared_ptr<const graph::View> view_;
  rank::Scratch scratch_;
};

TEST_F(HugeGroupTest, IsNotReadIfMutualsASmallerGroupOrTheMostFollowedSettleThePage) {
  for (const std::string_view viewer : {"1", "2", "0"}) {
    rank::Meter meter;
    EXPECT_THAT(Offered(viewer, 3, meter), ElementsAre("10", "11", "12")) << viewer;
    EXPECT_LT(meter.work(), kLittleWork) << viewer;
  }
}

TEST_F(HugeGroupTest, ReadingItCanBeRefusedOrInterruptedAndLeavesScratchClean) {
  rank::Meter refusing([](uint64_t work) { return work < kMembers; });
  EXPECT_THROW(Offered("0", 12, refusing), rank::Interrupted);
  EXPECT_LT(refusing.work(), kLittleWork);

  rank::Meter tiring([checks = 100](uint64_t /*work*/) mutable { return checks-- > 0; });
  EXPECT_THROW(Offered("0", 12, tiring), rank::Interrupted);
  EXPECT_GT(tiring.work(), kLittleWork);
  const graph::Node limit = view_->node_limit();
  EXPECT_EQ(std::ranges::max(std::span(scratch_.buffers().Counters<uint32_t>(limit), limit)), 0U);

  rank::Meter patient;
  EXPECT_THAT(Offered("0", 12, patient),
              ElementsAre("10", "11", "12", "13", "14", "15", "16", "17", "18", "19", "1", "100"));
  EXPECT_GT(patient.work(), 2 * tiring.work());
}

}  // namespace
}  // namespace mutuals::test
