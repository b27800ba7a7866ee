#include "core/evaluate/trial.h"

#include <algorithm>
#include <cmath>

#include "core/evaluate/fit.h"

namespace mutuals::evaluate {
namespace {

using rank::Model;
using rank::Scorer;

constexpr Scorer kDefaultFormula = Scorer::kAdamicAdar;

Model Learn(const EdgeList& list, std::span<const Role> test, Random& random, Job& job) {
  const std::vector<TrainingExample> examples = GatherTrainingExamples(list, test, random, job);
  if (examples.empty()) return kDefaultFormula;
  return Fit(examples, random, job);
}

void MeasurePairs(const EdgeList& list, const Holdout& holdout, size_t sample, Random& random,
                  Job& job, Trial& trial) {
  std::vector<Edge> edges(holdout.hidden().begin(), holdout.hidden().end());
  // A friendship is scored once, from either end.
  std::erase_if(edges, [&](Edge edge) { return edge != list.Normalized(edge); });
  KeepSample(edges, sample, random);
  for (Edge& edge : edges) {
    if (list.kind == graph::Kind::kFriends && random() % 2 == 0) {
      std::swap(edge.source, edge.target);
    }
  }
  const std::vector<Edge> non_edges = DrawNonEdges(list, edges.size(), random);

  for (const Scorer scorer : rank::kScorers) {
    const Model model = trial.ModelOf(scorer);
    const std::vector<double> scores = ScorePairs(holdout.view(), edges, model, job);
    trial.results[static_cast<size_t>(scorer)].auc =
        Auc(scores, ScorePairs(holdout.view(), non_edges, model, job));
    if (scorer != Scorer::kCommonNeighbors) continue;
    trial.within_two_hops =
        1 - static_cast<double>(std::ranges::count(scores, 0)) / static_cast<double>(scores.size());
  }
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
  const std::vector<Role> test = HideForTest(list, random);
  // Fitting has numbers of its own, so that the formulas' figures do not depend on it.
  Random for_fitting(random());
  Trial trial = {.hidden_edges = static_cast<size_t>(std::ranges::count(test, Role::kHidden)),
                 .model = Learn(list, test, for_fitting, job)};

  const Holdout holdout(list, test);
  const std::vector<Node> viewers = holdout.DrawViewers(options.sample, random);
  for (const Node viewer : viewers) ++trial.viewers_by_band[BandOf(holdout.view(), viewer)];
  for (const Scorer scorer : rank::kScorers) {
    trial.results[static_cast<size_t>(scorer)].pages =
        MeasurePages(holdout, viewers, trial.ModelOf(scorer), options.k, job);
  }
  if (options.score_pairs) MeasurePairs(list, holdout, options.sample, random, job, trial);
  return trial;
}

Trial MeanOf(std::span<const Trial> trials) {
  const double weight = 1 / static_cast<double>(trials.size());
  Trial mean = {.hidden_edges = trials.front().hidden_edges};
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

uint64_t EstimateTrialBytes(const graph::Counts& counts) {
  // The plain lists, one graph built from them, and the arrays that it is sorted in.
  const uint64_t pairs = counts.of(graph::Relation::kEdge) + counts.of(graph::Relation::kBlock);
  return 28 * pairs + 120 * counts.nodes + EstimateTrainingBytes(counts.nodes);
}

}  // namespace mutuals::evaluate
