// One comparison of all scorers: hide some edges, fit a model to the rest, and see what each finds.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "core/evaluate/measures.h"

namespace mutuals::evaluate {

// With fewer, no edge is left to hide for fitting once one is hidden for the test.
inline constexpr size_t kMinEdges = kFolds + 1;

struct TrialOptions {
  uint64_t seed = 1;
  // The length of a page.
  uint32_t k = 10;
  // At most this many viewers are asked, and this many hidden edges scored.
  size_t sample = SIZE_MAX;
  // Whether to score pairs, for `auc` and `within_two_hops`.
  bool score_pairs = true;
};

struct Trial {
  struct Result {
    PageMeasures pages;
    double auc = 0;
  };

  const Result& of(rank::Scorer scorer) const { return results[static_cast<size_t>(scorer)]; }
  rank::Model ModelOf(rank::Scorer scorer) const {
    return scorer == rank::Scorer::kLearned ? model : scorer;
  }

  size_t hidden_edges = 0;
  // Whether those were the latest.
  bool by_time = false;
  std::array<double, kBands.size()> viewers_by_band{};
  // The share of the hidden edges whose ends have a mutual. Only a group can bring up the others.
  double within_two_hops = 0;
  // In the order of rank::kScorers.
  std::array<Result, std::size(rank::kScorers)> results;
  // What the learned scorer ranked by. It is a formula if there was nothing to learn from.
  rank::Model model;
};

// `list` has at least kMinEdges edges. Throws rank::Interrupted if `job` is stopped.
Trial RunTrial(const EdgeList& list, const TrialOptions& options, Job& job);

// The mean of each figure. `trials` are of one graph, and there is at least one.
Trial MeanOf(std::span<const Trial> trials);

// The formula with the highest recall. A tie goes to the default.
rank::Scorer BestFormula(const Trial& trial);
// That formula, unless the learned scorer beats it by more than chance would.
rank::Scorer BestScorer(const Trial& trial);
// That scorer, if it likewise beats the default. Nothing if the trial cannot tell them apart.
std::optional<rank::Scorer> ClearWinner(const Trial& trial);

// A little above the most memory that copying a graph and running a trial on it take.
uint64_t EstimateTrialBytes(const graph::View& view);

}  // namespace mutuals::evaluate
