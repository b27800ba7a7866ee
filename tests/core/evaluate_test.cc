#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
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
using evaluate::Split;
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

// Two sides that link across, and seldom within. A mutual then points to the wrong side.
EdgeList TwoSides(graph::Kind kind, Random& random) {
  EdgeList list = Ring(kind, 600, 9000, 30);
  std::erase_if(list.edges, [&](Edge edge) {
    return (edge.source + edge.target) % 2 == 0 && random() % 10 != 0;
  });
  return list;
}

// One edge an hour, in random order.
EdgeList Dated(EdgeList list) {
  list.times.resize(list.edges.size());
  for (size_t i = 0; i < list.times.size(); ++i)
    list.times[i] = 1e9 + 3600 * static_cast<double>(i);
  std::ranges::shuffle(list.times, Random(2));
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
  const Split split = {
      {Role::kVisible, Role::kHidden, Role::kHidden, Role::kVisible, Role::kVisible}};
  evaluate::Job job(1, InOrder);
  evaluate::PageOutcomes outcomes;
  outcomes.Ask(evaluate::Holdout(list, split), std::vector<Node>{0, 3, 4}, Scorer::kCommonNeighbors,
               10, job);
  const evaluate::PageMeasures pages = outcomes.Means();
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
  const Split test = SplitForTest(list, random_);
  EdgeList without = list;
  without.edges.clear();
  for (size_t i = 0; i < test.roles.size(); ++i) {
    if (test.roles[i] == Role::kVisible) without.edges.push_back(list.edges[i]);
  }
  ASSERT_EQ(without.edges.size(), 900);

  Random same_random = random_;
  evaluate::Job one_thread(1, InOrder);
  const auto gather = [](const EdgeList& graph, const Split& split, Random& random,
                         evaluate::Job& job) {
    return GatherTrainingExamples(graph, split, {}, evaluate::Stage::kFinal, 1000, random, job);
  };
  const auto examples = gather(list, test, random_, job_);
  EXPECT_GT(examples.size(), 100);
  EXPECT_TRUE(examples ==
              gather(without, {std::vector(900, Role::kVisible)}, same_random, one_thread));
}

TEST_P(EvaluateTest, AModelOwesNothingToWhatCameAfterTheSplit) {
  const EdgeList list = Dated(Ring(GetParam(), 200, 1000, 12));
  // The last hundred edges are other pairs, in another order.
  std::map<Edge, double> times;
  std::vector<double> late;
  for (size_t i = 0; i < list.edges.size(); ++i) {
    if (list.times[i] < 1e9 + 3600 * 900) {
      times[list.edges[i]] = list.times[i];
    } else {
      late.push_back(list.times[i]);
    }
  }
  ASSERT_EQ(late.size(), 100);
  std::ranges::shuffle(late, random_);
  for (Node node = 0; node < late.size(); ++node) times[{node, node + 50}] = late[node];
  EdgeList shuffled = {list.kind, list.ids, list.visibility};
  for (const auto& [edge, time] : times) {
    shuffled.edges.push_back(edge);
    shuffled.times.push_back(time);
  }

  const Trial trial = RunTrial(list, {.score_pairs = false}, job_);
  EXPECT_TRUE(trial.by_time);
  EXPECT_TRUE(std::get<rank::learned::Weights>(trial.model).inputs.times);
  EXPECT_TRUE(trial.model == RunTrial(shuffled, {.score_pairs = false}, job_).model);
}

TEST_P(EvaluateTest, EachStepOfAReplayShowsWhatALiveGraphHadThen) {
  // The live graph gets its edges in no order of time, and every tenth is undated.
  const EdgeList source = Dated(Ring(GetParam(), 60, 400, 12));
  const auto changes_before = [&](double time) {
    std::vector<graph::Change> changes;
    for (size_t i = 0; i < source.edges.size(); ++i) {
      const graph::Second second = i % 10 == 0 ? graph::kNever : source.SecondOf(i);
      if (second < time)
        changes.push_back(
            AddAt(source.ids[source.edges[i].source], source.ids[source.edges[i].target], second));
    }
    return changes;
  };
  CheckedGraph live(GetParam());
  live.Commit(changes_before(HUGE_VAL));
  const EdgeList list = EdgeList::CopyOf(*live.view);

  evaluate::Holdout holdout(list, SplitForTest(list, random_));
  size_t steps = 0;
  do {
    const graph::View& view = holdout.view();
    const Edge next = list.Normalized(holdout.hidden().front());
    CheckedGraph then(GetParam());
    then.Commit(
        changes_before(list.times[std::ranges::find(list.edges, next) - list.edges.begin()]));
    ASSERT_EQ(view.counts().links, then.view->counts().links);
    ASSERT_EQ(view.timeline().clock(), then.view->timeline().clock());
    for (const std::string& id : then.model.Named()) {
      ExpectSameHistory(view.timeline()[*view.Find(id)].edges, then.model.DatesOf(id).edges,
                        view.timeline().clock());
    }
    ++steps;
  } while (holdout.NextStep());
  EXPECT_EQ(steps, 40);
}

TEST_P(EvaluateTest, TheModelLearnsWhoIsActive) {
  // Edges form at random among a few active nodes, who slowly give way to others.
  constexpr Node kNodes = 400;
  std::map<Edge, double> times;
  EdgeList list = {GetParam(), Numbered("n", kNodes), std::vector<graph::Visibility>(kNodes)};
  std::vector<Node> active(30);
  for (size_t step = 0; times.size() < 6000; ++step) {
    if (step % 5 == 0 || step < active.size())
      active[random_() % active.size()] = random_() % kNodes;
    const Edge edge = {active[random_() % active.size()], active[random_() % active.size()]};
    if (edge.source != edge.target)
      times.try_emplace(list.Normalized(edge), 1e9 + 3600 * static_cast<double>(step));
  }
  for (const auto& [edge, time] : times) {
    list.edges.push_back(edge);
    list.times.push_back(time);
  }
  const Trial trial = RunTrial(list, {.score_pairs = false}, job_);
  EXPECT_GT(trial.of(Scorer::kLearned).pages.recall,
            1.5 * trial.of(BestFormula(trial)).pages.recall);
}

TEST_P(EvaluateTest, TheModelLearnsWhichGroupsTellANewcomersFriends) {
  // Each node is in a large group of its neighbours on the ring, and in a small one of strangers.
  // The formulas' order puts the small one first.
  constexpr Node kNodes = 1200;
  EdgeList list = Ring(GetParam(), kNodes, 9000, 15);
  list.group_ids = Numbered("g", kNodes / 30 + 100);
  for (Node node = 0; node < kNodes; ++node) {
    list.memberships.insert(list.memberships.end(),
                            {{node, node / 30}, {node, kNodes / 30 + node % 100}});
  }
  const Trial trial = RunTrial(list, {.score_pairs = false}, job_);
  EXPECT_GT(trial.viewers_by_band[0], 3);
  EXPECT_LT(trial.of(BestFormula(trial)).pages.recall_by_band[0], 0.02);
  EXPECT_GT(trial.of(Scorer::kLearned).pages.recall_by_band[0], 0.08);
}

TEST_P(EvaluateTest, TheModelLearnsWhatNoFormulaSees) {
  const EdgeList list = TwoSides(GetParam(), random_);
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

TEST_P(EvaluateTest, ASplitMayHideEveryEdgeOfAStar) {
  EdgeList list = {GetParam(), Numbered("n", 13), std::vector<graph::Visibility>(13)};
  for (Node leaf = 1; leaf < 13; ++leaf) list.edges.push_back({0, leaf});
  list.group_ids = {"g"};
  list.memberships = {{1, 0}, {2, 0}};
  uint64_t seed = 0;
  for (Random random(seed); SplitForTest(list, random).CountOf(Role::kVisible) > 0;)
    random.seed(++seed);
  EXPECT_EQ(BestScorer(RunTrial(list, {.seed = seed}, job_)), Scorer::kAdamicAdar);
}

TEST_P(EvaluateTest, AModelOutlastsAJumpOfTheClockAndFewDatedEdgesDoNotStarveIt) {
  const EdgeList undated = TwoSides(GetParam(), random_);
  const Split split = SplitForTest(undated, random_);
  EdgeList visible = {undated.kind, undated.ids, undated.visibility};
  for (size_t i = 0; i < split.roles.size(); ++i) {
    if (split.roles[i] == Role::kVisible) visible.edges.push_back(undated.edges[i]);
  }
  visible = Dated(visible);
  for (size_t i = 0; i < visible.times.size(); ++i)
    visible.times[i] = i % 4 == 0 ? visible.times[i] : NAN;
  const Trial trial = RunTrial(visible, {.score_pairs = false}, job_);
  ASSERT_TRUE(trial.by_time);

  const auto graph =
      visible.Build(std::vector(visible.edges.size(), Role::kVisible), /*with_times=*/true);
  graph->Apply(std::vector{AddAt("new", "newer", 1'700'000'000)});
  const auto view = graph->Publish();
  const auto found = [&](const rank::Model& model) {
    size_t count = 0;
    for (size_t i = 0; i < split.roles.size(); ++i) {
      if (split.roles[i] != Role::kHidden) continue;
      const auto page = Suggest(*view, {undated.ids[undated.edges[i].source]}, {}, &model);
      count += std::ranges::count(page, undated.ids[undated.edges[i].target], &Answer::id);
    }
    return static_cast<double>(count);
  };
  EXPECT_GT(found(trial.model), 1.2 * found(BestFormula(trial)));
}

TEST_P(EvaluateTest, ATimeSplitHidesAboutTheLatestTenthAndPartsNoEqualTimes) {
  EdgeList list = Ring(GetParam(), 50, 100, 10);
  for (size_t i = 0; i < 100; ++i) list.times.push_back(i < 4 ? 3 : i < 12 ? 2 : i < 50 ? 1 : NAN);
  const Split split = SplitForTest(list, random_);
  EXPECT_TRUE(split.by_time());
  EXPECT_EQ(std::count(split.roles.begin(), split.roles.begin() + 12, Role::kHidden), 12);
  EXPECT_EQ(split.CountOf(Role::kHidden), 12);

  // With too few dated, or too many at one time, there is no telling which came last.
  for (const size_t dated : {15, 100}) {
    for (size_t i = 0; i < 100; ++i)
      list.times[i] = i >= dated ? NAN : dated == 100 ? 1 : static_cast<double>(i);
    EXPECT_FALSE(SplitForTest(list, random_).by_time());
  }
}

TEST_P(EvaluateTest, ACopyKeepsTheEdgesGroupsAndPrivacyOfALiveGraph) {
  CheckedGraph checked(GetParam());
  Generator generator(5, 200);
  checked.CommitRandom(generator, 3000, 30);
  const EdgeList list = EdgeList::CopyOf(*checked.view);
  const auto copy =
      list.Build(std::vector(list.edges.size(), Role::kVisible), /*with_times=*/false);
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
