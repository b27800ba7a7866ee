#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/evaluate/lessons.h"
#include "core/evaluate/trial.h"
#include "tests/core/twins.h"

namespace mutuals::test {
namespace {

using evaluate::Edge;
using evaluate::Network;
using evaluate::Random;
using evaluate::Role;
using evaluate::Trial;
using graph::Node;
using rank::Scorer;

// Each target lies within `span` places of its source, on a ring.
Network Ring(graph::Kind kind, Node nodes, size_t edges, Node span) {
  Network network = {kind, Numbered("n", nodes), std::vector<graph::Visibility>(nodes)};
  Random random(1);
  std::set<Edge> drawn;
  while (drawn.size() < edges) {
    const Node source = random() % nodes;
    drawn.insert(
        network.Normalized({source, static_cast<Node>((source + 1 + random() % span) % nodes)}));
  }
  network.edges.assign(drawn.begin(), drawn.end());
  return network;
}

class EvaluateTest : public testing::TestWithParam<graph::Kind> {
 protected:
  evaluate::Job job_{2};
  Random random_{1};
};
INSTANTIATE_TEST_SUITE_P(, EvaluateTest, kBothKinds, KindName);

TEST(AucTest, ATieCountsHalf) {
  EXPECT_DOUBLE_EQ(evaluate::Auc(std::vector{2.0, 3.0}, {0, 1}), 1);
  EXPECT_DOUBLE_EQ(evaluate::Auc(std::vector{0.0, 0.0}, {0, 0, 0}), 0.5);
  EXPECT_DOUBLE_EQ(evaluate::Auc(std::vector{1.0, 2.0}, {2, 0}), 0.625);
}

TEST(MeasuresTest, AgreeWithAnExampleWorkedByHand) {
  // 0 is offered 2, then 3, and has 3 and 4 hidden. 3 is offered 0, then 2. 4 is offered nobody.
  const Network network = {graph::Kind::kFriends,
                           Numbered("n", 5),
                           std::vector<graph::Visibility>(5),
                           {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 3}}};
  const Role roles[] = {Role::kVisible, Role::kHidden, Role::kHidden, Role::kVisible,
                        Role::kVisible};
  evaluate::Job job(1);
  const auto pages = MeasurePages(evaluate::Holdout(network, roles), std::vector<Node>{0, 3, 4},
                                  Scorer::kCommonNeighbors, 10, job);
  EXPECT_DOUBLE_EQ(pages.recall, (0.5 + 1 + 0) / 3);
  EXPECT_DOUBLE_EQ(pages.hit_rate, 2.0 / 3);
  EXPECT_DOUBLE_EQ(pages.reciprocal_rank, (0.5 + 1 + 0) / 3);
  EXPECT_EQ(pages.recall_by_band, (std::array{0.0, 0.75, 0.0, 0.0, 0.0}));
}

TEST_P(EvaluateTest, OnARandomGraphNoScorerBeatsChance) {
  constexpr Node kNodes = 1000;
  const Trial trial = RunTrial(Ring(GetParam(), kNodes, 8000, kNodes - 1), {}, job_);
  for (const Scorer scorer : rank::kScorers) {
    SCOPED_TRACE(NameOf(scorer));
    // Both margins are about four standard errors.
    EXPECT_NEAR(trial.of(scorer).auc, 0.5, 0.06);
    EXPECT_LT(trial.of(scorer).pages.recall, 10.0 / kNodes + 0.015);
  }
}

TEST_P(EvaluateTest, LessonsOweNothingToTheEdgesThatTheTestHides) {
  const Network network = Ring(GetParam(), 200, 1000, 12);
  const std::vector<Role> test = HideForTest(network, random_);
  Network without = network;
  without.edges.clear();
  for (size_t i = 0; i < test.size(); ++i) {
    if (test[i] == Role::kVisible) without.edges.push_back(network.edges[i]);
  }
  ASSERT_EQ(without.edges.size(), 900);

  Random same_random = random_;
  evaluate::Job one_thread(1);
  const auto lessons = GatherLessons(network, test, random_, job_);
  const auto expected =
      GatherLessons(without, std::vector(900, Role::kVisible), same_random, one_thread);
  EXPECT_GT(lessons.size(), 100);
  EXPECT_TRUE(std::ranges::equal(lessons, expected, [](const auto& a, const auto& b) {
    return a.features == b.features && a.gains == b.gains;
  }));
}

TEST_P(EvaluateTest, TheModelLearnsWhatNoFormulaSees) {
  // Two sides that link across, and seldom within. A mutual then points to the wrong side.
  Network network = Ring(GetParam(), 600, 9000, 30);
  std::erase_if(network.edges, [&](Edge edge) {
    return (edge.source + edge.target) % 2 == 0 && random_() % 10 != 0;
  });
  const Trial trial = RunTrial(network, {.score_pairs = false}, job_);
  EXPECT_EQ(BestScorer(trial), Scorer::kLearned);
  EXPECT_GT(trial.of(Scorer::kLearned).pages.recall,
            1.5 * trial.of(BestFormula(trial)).pages.recall);
}

TEST_P(EvaluateTest, WithNothingToLearnTheDefaultFormulaStays) {
  Network network = {GetParam(), Numbered("n", 40), std::vector<graph::Visibility>(40)};
  for (Node node = 0; node < 40; node += 2) network.edges.push_back({node, node + 1});
  const Trial trial = RunTrial(network, {}, job_);
  EXPECT_EQ(trial.within_two_hops, 0);
  EXPECT_EQ(BestScorer(trial), Scorer::kAdamicAdar);
}

TEST_P(EvaluateTest, ATimeSplitHidesTheLatestTenth) {
  Network network = Ring(GetParam(), 50, 100, 10);
  for (size_t i = 0; i < 100; ++i) network.times.push_back(i < 4 ? 3 : i < 30 ? 2 : 1);
  const std::vector<Role> roles = HideForTest(network, random_);
  EXPECT_EQ(std::count(roles.begin(), roles.begin() + 4, Role::kHidden), 4);
  EXPECT_EQ(std::count(roles.begin() + 4, roles.begin() + 30, Role::kHidden), 6);
  EXPECT_EQ(std::ranges::count(roles, Role::kHidden), 10);
}

TEST_P(EvaluateTest, ACopyKeepsTheEdgesAndThePrivacyOfALiveGraph) {
  Twins twins(GetParam());
  Dice dice(5, 200);
  twins.CommitRandom(dice, 3000, 30);
  const Network network = Network::CopyOf(*twins.view);
  const auto copy = network.Build(std::vector(network.edges.size(), Role::kVisible));
  const auto view = copy->Publish();
  for (const std::string& id : twins.model.Named()) {
    const Ids& dismissed =
        twins.model.Links(id, graph::Relation::kDismissal, graph::Direction::kOutgoing);
    const Request request = {.viewer = id, .exclude = dismissed};
    EXPECT_EQ(Suggest(*view, request), Suggest(*twins.view, request));
  }
}

TEST_P(EvaluateTest, AStoppedJobEndsItsTrial) {
  job_.Stop();
  EXPECT_THROW(RunTrial(Ring(GetParam(), 50, 100, 10), {}, job_), rank::Interrupted);
}

}  // namespace
}  // namespace mutuals::test
