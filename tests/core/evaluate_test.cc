#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "core/evaluate/training_examples.h"
#include "core/evaluate/trial.h"
#include "tests/core/checked_graph.h"

namespace mutuals::test {
namespace {

using evaluate::Edge;
using evaluate::EdgeList;
using evaluate::Random;
using evaluate::Role;
using evaluate::Trial;
using graph::Node;
using rank::Scorer;

// Each target lies within `span` places of its source, on a ring.
EdgeList Ring(graph::Kind kind, Node nodes, size_t edges, Node span) {
  EdgeList list = {kind, Numbered("n", nodes), std::vector<graph::Visibility>(nodes)};
  Random random(1);
  std::set<Edge> drawn;
  while (drawn.size() < edges) {
    const Node source = random() % nodes;
    drawn.insert(
        list.Normalized({source, static_cast<Node>((source + 1 + random() % span) % nodes)}));
  }
  list.edges.assign(drawn.begin(), drawn.end());
  return list;
}

void InOrder(size_t count, evaluate::Job::RangeBody body) { body(0, 0, count); }

void BackwardsOnTwoWorkers(size_t count, evaluate::Job::RangeBody body) {
  for (size_t end = count; end > 0; --end) body(end % 2, end - 1, end);
}

class EvaluateTest : public testing::TestWithParam<graph::Kind> {
 protected:
  evaluate::Job job_{2, BackwardsOnTwoWorkers};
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
  const EdgeList list = {graph::Kind::kFriends,
                         Numbered("n", 5),
                         std::vector<graph::Visibility>(5),
                         {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 3}}};
  const Role roles[] = {Role::kVisible, Role::kHidden, Role::kHidden, Role::kVisible,
                        Role::kVisible};
  evaluate::Job job(1, InOrder);
  const auto pages = MeasurePages(evaluate::Holdout(list, roles), std::vector<Node>{0, 3, 4},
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

TEST_P(EvaluateTest, ExamplesOweNothingToTheEdgesThatTheTestHides) {
  const EdgeList list = Ring(GetParam(), 200, 1000, 12);
  const std::vector<Role> test = HideForTest(list, random_);
  EdgeList without = list;
  without.edges.clear();
  for (size_t i = 0; i < test.size(); ++i) {
    if (test[i] == Role::kVisible) without.edges.push_back(list.edges[i]);
  }
  ASSERT_EQ(without.edges.size(), 900);

  Random same_random = random_;
  evaluate::Job one_thread(1, InOrder);
  const auto examples = GatherTrainingExamples(list, test, random_, job_);
  const auto expected =
      GatherTrainingExamples(without, std::vector(900, Role::kVisible), same_random, one_thread);
  EXPECT_GT(examples.size(), 100);
  EXPECT_TRUE(std::ranges::equal(examples, expected, [](const auto& a, const auto& b) {
    return a.features == b.features && a.gains == b.gains;
  }));
}

TEST_P(EvaluateTest, TheModelLearnsWhatNoFormulaSees) {
  // Two sides that link across, and seldom within. A mutual then points to the wrong side.
  EdgeList list = Ring(GetParam(), 600, 9000, 30);
  std::erase_if(list.edges, [&](Edge edge) {
    return (edge.source + edge.target) % 2 == 0 && random_() % 10 != 0;
  });
  const Trial trial = RunTrial(list, {.score_pairs = false}, job_);
  EXPECT_EQ(BestScorer(trial), Scorer::kLearned);
  EXPECT_GT(trial.of(Scorer::kLearned).pages.recall,
            1.5 * trial.of(BestFormula(trial)).pages.recall);
}

TEST_P(EvaluateTest, WithNothingToLearnTheDefaultFormulaStays) {
  EdgeList list = {GetParam(), Numbered("n", 40), std::vector<graph::Visibility>(40)};
  for (Node node = 0; node < 40; node += 2) list.edges.push_back({node, node + 1});
  const Trial trial = RunTrial(list, {}, job_);
  EXPECT_EQ(trial.within_two_hops, 0);
  EXPECT_EQ(BestScorer(trial), Scorer::kAdamicAdar);
}

TEST_P(EvaluateTest, ATimeSplitHidesTheLatestTenth) {
  EdgeList list = Ring(GetParam(), 50, 100, 10);
  for (size_t i = 0; i < 100; ++i) list.times.push_back(i < 4 ? 3 : i < 30 ? 2 : 1);
  const std::vector<Role> roles = HideForTest(list, random_);
  EXPECT_EQ(std::count(roles.begin(), roles.begin() + 4, Role::kHidden), 4);
  EXPECT_EQ(std::count(roles.begin() + 4, roles.begin() + 30, Role::kHidden), 6);
  EXPECT_EQ(std::ranges::count(roles, Role::kHidden), 10);
}

TEST_P(EvaluateTest, ACopyKeepsTheEdgesAndThePrivacyOfALiveGraph) {
  CheckedGraph checked(GetParam());
  Generator generator(5, 200);
  checked.CommitRandom(generator, 3000, 30);
  const EdgeList list = EdgeList::CopyOf(*checked.view);
  const auto copy = list.Build(std::vector(list.edges.size(), Role::kVisible));
  const auto view = copy->Publish();
  for (const std::string& id : checked.model.Named()) {
    // A copy leaves out the rules that are one viewer's choice.
    Request request = {id};
    for (const std::string& other : checked.model.Named()) {
      constexpr rank::Reasons kChoices = rank::kDismissed | rank::kPending | rank::kSnoozed;
      if ((checked.model.ReasonsAgainst({id}, other) & kChoices) != 0)
        request.exclude.insert(other);
    }
    EXPECT_EQ(Suggest(*view, request), Suggest(*checked.view, request));
  }
}

TEST_P(EvaluateTest, AStoppedJobEndsItsTrial) {
  job_.Stop();
  EXPECT_THROW(RunTrial(Ring(GetParam(), 50, 100, 10), {}, job_), rank::Interrupted);
}

}  // namespace
}  // namespace mutuals::test
