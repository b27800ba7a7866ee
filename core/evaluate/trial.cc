#include "core/evaluate/trial.h"

#include <algorithm>

#include "core/evaluate/fit.h"

namespace mutuals::evaluate {
namespace {

using rank::Scorer;
using rank::learned::Model;

constexpr Scorer kDefaultFormula = Scorer::kAdamicAdar;

Model Learn(const Network& network, std::span<const Role> test, Random& random, Job& job) {
  const std::vector<Lesson> lessons = GatherLessons(network, test, random, job);
  if (lessons.empty()) return kDefaultFormula;
  return Fit(lessons, random, job);
}

Model ModelOf(const Trial& trial, Scorer scorer) {
  return scorer == Scorer::kLearned ? trial.model : scorer;
}

void MeasurePairs(const Network& network, const Holdout& holdout, size_t sample, Random& random,
                  Job& job, Trial& trial) {
  std::vector<Edge> edges(holdout.hidden().begin(), holdout.hidden().end());
  // A friendship is scored once, from either end.
  std::erase_if(edges, [&](Edge edge) { return edge != network.Normalized(edge); });
  KeepSample(edges, sample, random);
  for (Edge& edge : edges) {
    if (network.kind == graph::Kind::kFriends && random() % 2 == 0) {
      std::swap(edge.source, edge.target);
    }
  }
  const std::vector<Edge> non_edges = DrawNonEdges(network, edges.size(), random);

  for (const Scorer scorer : rank::kScorers) {
    const Model model = ModelOf(trial, scorer);
    const std::vector<double> scores = ScorePairs(holdout.view(), edges, model, job);
    trial.results[static_cast<size_t>(scorer)].auc =
        Auc(scores, ScorePairs(holdout.view(), non_edges, model, job));
    if (scorer != Scorer::kCommonNeighbors) continue;
    trial.within_two_hops =
        1 - static_cast<double>(std::ranges::count(scores, 0)) / static_cast<double>(scores.size());
  }
}

Scorer Better(const Trial& trial, Scorer holder, Scorer challenger) {
  return trial.of(challenger).pages.recall > trial.of(holder).pages.recall ? challenger : holder;
}

}  // namespace

Trial RunTrial(const Network& network, const TrialOptions& options, Job& job) {
  Random random(options.seed);
  const std::vector<Role> test = HideForTest(network, random);
  // Fitting has numbers of its own, so that the formulas' figures do not depend on it.
  Random for_fitting(random());
  Trial trial = {.hidden_edges = static_cast<size_t>(std::ranges::count(test, Role::kHidden)),
                 .model = Learn(network, test, for_fitting, job)};

  const Holdout holdout(network, test);
  const std::vector<Node> viewers = holdout.DrawViewers(options.sample, random);
  trial.viewers = viewers.size();
  for (const Node viewer : viewers) ++trial.viewers_by_band[BandOf(holdout.view(), viewer)];
  for (const Scorer scorer : rank::kScorers) {
    trial.results[static_cast<size_t>(scorer)].pages =
        MeasurePages(holdout, viewers, ModelOf(trial, scorer), options.k, job);
  }
  if (options.score_pairs) MeasurePairs(network, holdout, options.sample, random, job, trial);
  return trial;
}

Scorer BestFormula(const Trial& trial) {
  Scorer best = kDefaultFormula;
  for (const Scorer formula : rank::kFormulas) best = Better(trial, best, formula);
  return best;
}

Scorer BestScorer(const Trial& trial) {
  return Better(trial, BestFormula(trial), Scorer::kLearned);
}

}  // namespace mutuals::evaluate
