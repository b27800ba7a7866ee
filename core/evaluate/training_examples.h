// The examples that a model is fitted to.
#pragma once

#include <span>
#include <vector>

#include "core/evaluate/holdout.h"
#include "core/evaluate/job.h"
#include "core/rank/model.h"

namespace mutuals::evaluate {

// One viewer's pool, in which a hidden edge leads to at least one candidate.
struct TrainingExample {
  std::vector<rank::learned::Features> features;
  // By candidate: what finding it adds to the viewer's recall.
  std::vector<float> gains;
};

// Uses only the edges that are visible in `test`.
std::vector<TrainingExample> GatherTrainingExamples(const EdgeList& list,
                                                    std::span<const Role> test, Random& random,
                                                    Job& job);

// The most that the examples of a graph with so many nodes take.
uint64_t EstimateTrainingBytes(uint64_t nodes);

}  // namespace mutuals::evaluate
