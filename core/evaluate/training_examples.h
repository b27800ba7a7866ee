// The examples that a network is fitted to.
#pragma once

#include <span>
#include <vector>

#include "core/evaluate/job.h"
#include "core/evaluate/split.h"
#include "core/rank/model.h"

namespace mutuals::evaluate {

// The length of the pages that a model is fitted for.
inline constexpr size_t kPage = 10;

// Some of one viewer's candidates, of whom a hidden edge leads to at least one.
struct TrainingExample {
  bool operator==(const TrainingExample&) const = default;

  // Those that the network reads, for each candidate in turn.
  std::vector<float> features;
  // By candidate: how much it is worth finding.
  std::vector<float> gains;
};

enum class Stage : bool { kScreening, kFinal };

// Asks about `viewers` for the examples of one stage, by as much of `weights` as comes before it.
// Finalists come in the order of screening. It uses only the edges that are visible in `test`.
std::vector<TrainingExample> GatherTrainingExamples(const EdgeList& list, const Split& test,
                                                    const rank::learned::Weights& weights,
                                                    Stage stage, size_t viewers, Random& random,
                                                    Job& job);

// The most that the examples of a graph with so many nodes take.
uint64_t EstimateTrainingBytes(uint64_t nodes);

}  // namespace mutuals::evaluate
