// Answers worked out by hand, which anchor the model that the other tests trust.
#include <gmock/gmock.h>

#include "tests/core/twins.h"

namespace mutuals::test {
namespace {

using graph::Kind;
using graph::Relation;
using rank::Scorer;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> Offered(const Twins& twins, const Request& request) {
  const std::vector<Answer> page = Suggest(*twins.view, request);
  EXPECT_EQ(page, twins.model.Suggest(request));
  std::vector<std::string> ids(page.size());
  std::ranges::transform(page, ids.begin(), &Answer::id);
  return ids;
}

rank::PairScores Score(const Twins& twins, std::string_view x, std::string_view y) {
  rank::Scratch scratch;
  rank::Meter meter;
  return rank::ScorePair(*twins.view, twins.view->Find(x), twins.view->Find(y), scratch, meter);
}

TEST(Cases, RepeatedEdgesCountOnce) {
  Twins twins(Kind::kFriends);
  twins.Commit({Add("a", "b"), Add("b", "a"), Add("a", "b"), Add("b", "c")});
  EXPECT_EQ(twins.view->counts().of(Relation::kEdge), 2U);
  const rank::PairScores scores = Score(twins, "a", "c");
  EXPECT_EQ(scores.jaccard, 1);
  EXPECT_EQ(scores.resource_allocation, 0.5);
  EXPECT_NEAR(scores.adamic_adar, 1.442695, 1e-6);
}

TEST(Cases, UnknownIdsScoreZero) {
  const rank::PairScores scores = Score(Twins(Kind::kFriends), "a", "b");
  EXPECT_EQ(scores.jaccard, 0);
  EXPECT_EQ(scores.adamic_adar, 0);
  EXPECT_EQ(scores.total_neighbors, 0U);
}

TEST(Cases, TiesGoToMoreFollowersThenSmallerId) {
  Twins twins(Kind::kFriends);
  twins.Commit({Add("x", "m"), Add("m", "é"), Add("m", "7"), Add("m", "007"), Add("m", "z"),
                Add("z", "far")});
  EXPECT_THAT(Offered(twins, {"x"}), ElementsAre("z", "007", "7", "é"));
}

TEST(Cases, FollowsHaveADirection) {
  Twins twins(Kind::kFollows);
  twins.Commit({Add("a", "b"), Add("b", "c")});
  EXPECT_THAT(Offered(twins, {"a"}), ElementsAre("c"));
  EXPECT_THAT(Offered(twins, {"c"}), IsEmpty());
}

TEST(Cases, ReturnedFollowsScoreAsFriendships) {
  Twins friends(Kind::kFriends);
  Twins follows(Kind::kFollows);
  Dice dice(1, 300);
  for (int i = 0; i < 2000; ++i) {
    const graph::Change link = dice.Link();
    friends.Commit({link});
    follows.Commit({link, Add(link.target, link.source)});
  }
  for (int i = 0; i < 200; ++i) {
    const Request request = dice.AnyRequest();
    ASSERT_EQ(Suggest(*friends.view, request), Suggest(*follows.view, request));
  }
}

TEST(Cases, BlockHidesBothWays) {
  Twins twins(Kind::kFriends);
  twins.Commit({Add("a", "b"), Add("b", "c"), Add("a", "c", Relation::kBlock)});
  EXPECT_THAT(Offered(twins, {.viewer = "a", .fill_with_popular = true}), IsEmpty());
  EXPECT_THAT(Offered(twins, {.viewer = "c", .fill_with_popular = true}), IsEmpty());
}

TEST(Cases, PrivateFriendListStaysPrivate) {
  Twins twins(Kind::kFriends);
  twins.Commit({Add("a", "h"),
                Add("h", "c"),
                {.action = graph::Change::Action::kSetVisibility,
                 .source = "h",
                 .usable_as_mutual = false}});
  EXPECT_THAT(Offered(twins, {"a"}), IsEmpty());
  EXPECT_EQ(Score(twins, "a", "c").common_neighbors, 0U);
}

TEST(Cases, ExclusionsComeBeforeTheLimit) {
  Twins twins(Kind::kFriends);
  twins.Commit({Add("x", "p"), Add("x", "q"), Add("p", "best"), Add("q", "best"), Add("p", "next"),
                Add("x", "best", Relation::kDismissal)});
  EXPECT_THAT(Offered(twins, {"x", Scorer::kAdamicAdar, 1}), ElementsAre("next"));
}

TEST(Cases, FillRepeatsNobody) {
  Twins twins(Kind::kFriends);
  twins.Commit({Add("x", "m"), Add("m", "star"), Add("star", "fan")});
  EXPECT_THAT(Offered(twins, {.viewer = "x", .fill_with_popular = true}),
              ElementsAre("star", "fan"));
}

}  // namespace
}  // namespace mutuals::test
