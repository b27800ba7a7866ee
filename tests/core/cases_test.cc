// Answers worked out by hand, which anchor the model that the other tests trust.
#include <gmock/gmock.h>

#include "core/rank/eligibility.h"
#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

using graph::Kind;
using graph::Relation;
using rank::Scorer;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> Offered(const CheckedGraph& checked, const Request& request) {
  const std::vector<Answer> page = Suggest(*checked.view, request);
  EXPECT_EQ(page, checked.model.Suggest(request));
  std::vector<std::string> ids(page.size());
  std::ranges::transform(page, ids.begin(), &Answer::id);
  return ids;
}

rank::PairScores Score(const CheckedGraph& checked, std::string_view x, std::string_view y) {
  rank::Scratch scratch;
  rank::Meter meter;
  return rank::ScorePair(*checked.view, checked.view->Find(x), checked.view->Find(y), scratch,
                         meter);
}

TEST(Cases, RepeatedEdgesCountOnce) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("a", "b"), Add("b", "a"), Add("a", "b"), Add("b", "c")});
  EXPECT_EQ(checked.view->counts().of(Relation::kEdge), 2U);
  const rank::PairScores scores = Score(checked, "a", "c");
  EXPECT_EQ(scores.jaccard, 1);
  EXPECT_EQ(scores.resource_allocation, 0.5);
  EXPECT_NEAR(scores.adamic_adar, 1.442695, 1e-6);
}

TEST(Cases, UnknownIdsScoreZero) {
  const rank::PairScores scores = Score(CheckedGraph(Kind::kFriends), "a", "b");
  EXPECT_EQ(scores.jaccard, 0);
  EXPECT_EQ(scores.adamic_adar, 0);
  EXPECT_EQ(scores.total_neighbors, 0U);
}

TEST(Cases, TiesGoToMoreFollowersThenSmallerId) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("x", "m"), Add("m", "é"), Add("m", "7"), Add("m", "007"), Add("m", "z"),
                  Add("z", "far")});
  EXPECT_THAT(Offered(checked, {"x"}), ElementsAre("z", "007", "7", "é"));
}

TEST(Cases, FollowsHaveADirection) {
  CheckedGraph checked(Kind::kFollows);
  checked.Commit({Add("a", "b"), Add("b", "c")});
  EXPECT_THAT(Offered(checked, {"a"}), ElementsAre("c"));
  EXPECT_THAT(Offered(checked, {"c"}), IsEmpty());
}

TEST(Cases, ReturnedFollowsScoreAsFriendships) {
  CheckedGraph friends(Kind::kFriends);
  CheckedGraph follows(Kind::kFollows);
  Generator generator(1, 300);
  for (int i = 0; i < 2000; ++i) {
    const graph::Change link = generator.Link();
    friends.Commit({link});
    follows.Commit({link, Add(link.target, link.source)});
  }
  for (int i = 0; i < 200; ++i) {
    const Request request = generator.AnyRequest();
    ASSERT_EQ(Suggest(*friends.view, request), Suggest(*follows.view, request));
  }
}

TEST(Cases, BlockHidesBothWays) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("a", "b"), Add("b", "c"), Add("a", "c", Relation::kBlock)});
  EXPECT_THAT(Offered(checked, {.viewer = "a", .fill_with_popular = true}), IsEmpty());
  EXPECT_THAT(Offered(checked, {.viewer = "c", .fill_with_popular = true}), IsEmpty());
}

TEST(Cases, APairWithABlockHasNoMutuals) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("a", "m"), Add("m", "b"), Add("b", "a", Relation::kBlock)});
  EXPECT_EQ(Score(checked, "a", "b").common_neighbors, 0U);
  EXPECT_EQ(Score(checked, "b", "a").adamic_adar, 0);
}

TEST(Cases, EligibilityGivesEveryReason) {
  CheckedGraph checked(Kind::kFollows);
  checked.Commit(
      {Add("x", "friend"),
       Add("fan", "x"),
       Add("all", "x", Relation::kBlock),
       Add("x", "all"),
       Add("x", "all", Relation::kDismissal),
       {.action = graph::Change::Action::kSetVisibility, .source = "all", .suggestible = false}});
  const graph::View& view = *checked.view;
  const graph::Node excluded[] = {view.Find("all").value()};
  const rank::Query query = {.viewer = view.Find("x"), .exclude = excluded};
  const rank::Eligibility eligibility(view, query);
  const auto reasons = [&](std::string_view id) {
    const graph::Node node = view.Find(id).value();
    return eligibility.Check(node, view.In(node));
  };
  EXPECT_EQ(reasons("fan"), 0U);
  EXPECT_EQ(reasons("x"), rank::kSelf);
  EXPECT_EQ(reasons("friend"), rank::kConnected);
  EXPECT_EQ(reasons("all"), rank::kConnected | rank::kBlocked | rank::kDismissed |
                                rank::kNotSuggestible | rank::kExcluded);
}

TEST(Cases, TheLearnedScorerNeedsAModel) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("a", "b"), Add("b", "c")});
  EXPECT_THROW(Suggest(*checked.view, {"a", Scorer::kLearned}), std::invalid_argument);
}

TEST(Cases, PrivateFriendListStaysPrivate) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("a", "h"),
                  Add("h", "c"),
                  {.action = graph::Change::Action::kSetVisibility,
                   .source = "h",
                   .usable_as_mutual = false}});
  EXPECT_THAT(Offered(checked, {"a"}), IsEmpty());
  EXPECT_EQ(Score(checked, "a", "c").common_neighbors, 0U);
}

TEST(Cases, ExclusionsComeBeforeTheLimit) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("x", "p"), Add("x", "q"), Add("p", "best"), Add("q", "best"),
                  Add("p", "next"), Add("x", "best", Relation::kDismissal)});
  EXPECT_THAT(Offered(checked, {"x", Scorer::kAdamicAdar, 1}), ElementsAre("next"));
}

TEST(Cases, FillRepeatsNobody) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("x", "m"), Add("m", "star"), Add("star", "fan")});
  EXPECT_THAT(Offered(checked, {.viewer = "x", .fill_with_popular = true}),
              ElementsAre("star", "fan"));
}

TEST(Cases, GroupsComeAfterMutualsAndBeforePopularFill) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Add("x", "m"), Add("m", "near"), Add("star", "fan"), Join("x", "club"),
                  Join("clubmate", "club"), Join("x", "school"), Join("near", "school"),
                  Join("alum", "school")});
  EXPECT_THAT(Offered(checked, {.viewer = "x", .fill_with_popular = true}),
              ElementsAre("near", "clubmate", "alum", "fan", "star"));
  EXPECT_THAT(Offered(checked, {.viewer = "x", .min_mutuals = 1}), ElementsAre("near"));
}

// In large groups the two sides round differently.
TEST(Cases, AThirdAndASixthTieWithAHalf) {
  for (const size_t scale : {1, 1000, 1001, 1002, 1003}) {
    CheckedGraph checked(Kind::kFriends);
    const auto make_group = [&](std::vector<std::string> members, size_t size) {
      const std::string group = "of" + std::to_string(size);
      std::ranges::copy(Numbered(group + "-", size - members.size()), std::back_inserter(members));
      std::vector<graph::Change> joins(size);
      std::ranges::transform(members, joins.begin(),
                             [&](const auto& id) { return Join(id, group); });
      checked.Commit(joins);
    };
    make_group({"x", "b"}, 2 * scale);
    make_group({"x", "a", "c"}, 3 * scale);
    make_group({"x", "a", "c"}, 6 * scale);
    EXPECT_THAT(Offered(checked, {.viewer = "x", .limit = 3}), ElementsAre("a", "b", "c")) << scale;
  }
}

TEST(Cases, AGroupHasNothingToDoWithTheNodeOfItsId) {
  CheckedGraph checked(Kind::kFriends);
  checked.Commit({Join("x", "a"), Join("a", "a"), Join("b", "a")});
  checked.Commit({{graph::Change::Action::kDeleteNode, "a"}});
  EXPECT_THAT(Offered(checked, {"x"}), ElementsAre("b"));
  checked.Commit({Add("x", "a"), Add("a", "c"), {graph::Change::Action::kDeleteGroup, "a"}});
  EXPECT_THAT(Offered(checked, {"x"}), ElementsAre("c"));
}

TEST(Cases, BeingFollowedIsNoActivityAndAnEdgeKeepsItsFirstTime) {
  CheckedGraph checked(Kind::kFollows);
  checked.Commit({Add("x", "m"), AddAt("m", "idle", 200), Add("m", "live"), Add("m", "old"),
                  AddAt("live", "idle", 100), AddAt("old", "idle", 99), AddAt("old", "idle", 200)});
  EXPECT_THAT(Offered(checked, {.viewer = "x", .active_since = graph::ToTime(100)}),
              ElementsAre("live"));
}

}  // namespace
}  // namespace mutuals::test
