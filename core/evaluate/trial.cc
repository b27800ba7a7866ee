#include "core/evaluate/trial.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/evaluate/fit.h"
#include "core/rank/learned/features.h"

namespace mutuals::evaluate {
namespace {

using rank::Model;
using rank::Scorer;

constexpr Scorer kDefaultFormula = Scorer::kAdamicAdar;

// Recall stops rising at about these many.
constexpr size_t kScreeningViewers = 30'000;
constexpr size_t kTrialViewers = 15'000;
constexpr size_t kFinalViewers = 100'000;

Model Learn(const EdgeList& list, const Split& test, Random& random, Job& job) {
  namespace learned = rank::learned;
  learned::Weights weights = {{.times = test.by_time(), .groups = !list.memberships.empty()}};
  const learned::FeatureRange screening = ScreeningFeatures(weights.inputs);
  const learned::FeatureRange final = FinalFeatures(weights.inputs);
  std::vector<TrainingExample> examples;
  const auto gather = [&](Stage stage, size_t viewers) {
    examples.clear();
    examples = GatherTrainingExamples(list, test, weights, stage, viewers, random, job);
    return !examples.empty();
  };
  if (!gather(Stage::kScreening, kScreeningViewers)) return kDefaultFormula;
  weights.screening = Fit(examples, screening, random, job);
  // A first fit with the most finalists tells how many this graph needs.
  if (!gather(Stage::kFinal, kTrialViewers)) return kDefaultFormula;
  weights.finalists = ChooseFinalists(examples, final, Fit(examples, final, random, job));
  if (!gather(Stage::kFinal, kFinalViewers)) return kDefaultFormula;
  weights.final = Fit(examples, final, random, job);
  return weights;
}

// What one scorer did over the steps of a test.
struct Outcomes {
  PageOutcomes pages;
  std::vector<double> edge_scores;
  std::vector<double> non_edge_scores;
};

std::vector<Edge> DrawHiddenEdges(const EdgeList& list, const Holdout& holdout, size_t count,
                                  Random& random) {
  std::vector<Edge> edges(holdout.hidden().begin(), holdout.hidden().end());
  // A friendship is scored once, from either end.
  std::erase_if(edges, [&](Edge edge) { return edge != list.Normalized(edge); });
  KeepSample(edges, count, random);
  for (Edge& edge : edges) {
    if (list.kind == graph::Kind::kFriends && random() % 2 == 0) {
      std::swap(edge.source, edge.target);
    }
  }
  return edges;
}

void Test(const EdgeList& list, const Split& test, const TrialOptions& options, Random& random,
          Job& job, Trial& trial) {
  std::array<Outcomes, std::size(rank::kScorers)> outcomes;
  Holdout holdout(list, test);
  do {
    const graph::View& view = holdout.view();
    const size_t sample = holdout.ShareOf(options.sample);
    const std::vector<Node> viewers = holdout.DrawViewers(sample, random);
    for (const Node viewer : viewers) ++trial.viewers_by_band[BandOf(view, viewer)];
    const auto edges =
        options.score_pairs ? DrawHiddenEdges(list, holdout, sample, random) : std::vector<Edge>();
    const std::vector<Edge> non_edges = DrawNonEdges(list, edges.size(), random);
    for (const Scorer scorer : rank::kScorers) {
      const Model model = trial.ModelOf(scorer);
      Outcomes& own = outcomes[static_cast<size_t>(scorer)];
      own.pages.Ask(holdout, viewers, model, options.k, job);
      std::ranges::copy(ScorePairs(view, edges, model, job), std::back_inserter(own.edge_scores));
      std::ranges::copy(ScorePairs(view, non_edges, model, job),
                        std::back_inserter(own.non_edge_scores));
    }
  } while (holdout.NextStep());

  for (size_t i = 0; i < outcomes.size(); ++i) {
    trial.results[i] = {outcomes[i].pages.Means(),
                        Auc(outcomes[i].edge_scores, outcomes[i].non_edge_scores)};
  }
  const std::vector<double>& mutuals =
      outcomes[static_cast<size_t>(Scorer::kCommonNeighbors)].edge_scores;
  if (mutuals.empty()) return;
  trial.within_two_hops =
      1 - static_cast<double>(std::ranges::count(mutuals, 0)) / static_cast<double>(mutuals.size());
}

// Whether its gain in recall, viewer by viewer, is more than two standard errors.
bool ClearlyBeats(const Trial& trial, Scorer challenger, Scorer holder) {
  const std::vector<float>& ours = trial.of(challenger).pages.recall_by_viewer;
  const std::vector<float>& theirs = trial.of(holder).pages.recall_by_viewer;
  double sum = 0;
  double squares = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    const double gain = ours[i] - theirs[i];
    sum += gain;
    squares += gain * gain;
  }
  return sum > 2 * std::sqrt(squares);
}

}  // namespace

Trial RunTrial(const EdgeList& list, const TrialOptions& options, Job& job) {
  Random random(options.seed);
  const Split test = SplitForTest(list, random);
  // Fitting has numbers of its own, so that the formulas' figures do not depend on it.
  Random for_fitting(random());
  Trial trial = {.hidden_edges = test.CountOf(Role::kHidden),
                 .by_time = test.by_time(),
                 .model = Learn(list, test, for_fitting, job)};
  Test(list, test, options, random, job, trial);
  return trial;
}

Trial MeanOf(std::span<const Trial> trials) {
  const double weight = 1 / static_cast<double>(trials.size());
  Trial mean = {.hidden_edges = trials.front().hidden_edges, .by_time = trials.front().by_time};
  for (const Trial& trial : trials) {
    mean.within_two_hops += weight * trial.within_two_hops;
    for (size_t band = 0; band < kBands.size(); ++band) {
      mean.viewers_by_band[band] += weight * trial.viewers_by_band[band];
    }
  }
  for (const Trial& trial : trials) {
    for (size_t i = 0; i < mean.results.size(); ++i) {
      const auto& [pages, auc] = trial.results[i];
      PageMeasures& sum = mean.results[i].pages;
      mean.results[i].auc += weight * auc;
      sum.recall += weight * pages.recall;
      std::ranges::copy(pages.recall_by_viewer, std::back_inserter(sum.recall_by_viewer));
      sum.hit_rate += weight * pages.hit_rate;
      sum.reciprocal_rank += weight * pages.reciprocal_rank;
      sum.query_seconds += weight * pages.query_seconds;
      for (size_t band = 0; band < kBands.size(); ++band) {
        if (trial.viewers_by_band[band] == 0) continue;
        sum.recall_by_band[band] += weight * pages.recall_by_band[band] *
                                    trial.viewers_by_band[band] / mean.viewers_by_band[band];
      }
    }
  }
  return mean;
}

Scorer BestFormula(const Trial& trial) {
  Scorer best = kDefaultFormula;
  for (const Scorer formula : rank::kFormulas) {
    if (trial.of(formula).pages.recall > trial.of(best).pages.recall) best = formula;
  }
  return best;
}

Scorer BestScorer(const Trial& trial) {
  const Scorer formula = BestFormula(trial);
  return ClearlyBeats(trial, Scorer::kLearned, formula) ? Scorer::kLearned : formula;
}

std::optional<Scorer> ClearWinner(const Trial& trial) {
  const Scorer best = BestScorer(trial);
  if (best == Scorer::kLearned || ClearlyBeats(trial, best, kDefaultFormula)) return best;
  return std::nullopt;
}

uint64_t EstimateTrialBytes(const graph::View& view) {
  const graph::Counts& counts = view.counts();
  // The plain lists, one graph built from them, and the arrays that it is sorted in.
  const uint64_t pairs = counts.of(graph::Relation::kEdge) + counts.of(graph::Relation::kBlock) +
                         counts.of(graph::Relation::kMembership);
  const uint64_t for_times =
      view.timeline().empty() ? 0 : 8 * pairs + 80 * uint64_t{view.node_limit()} + (64 << 20);
  const uint64_t bytes_per_node = counts.groups > 0 ? 160 : 120;
  return 28 * pairs + bytes_per_node * view.node_limit() + for_times +
         EstimateTrainingBytes(counts.nodes);
}

}  // namespace mutuals::evaluate
