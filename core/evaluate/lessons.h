// The examples that a model is fitted to.
#pragma once

#include <span>
#include <vector>

#include "core/evaluate/holdout.h"
#include "core/evaluate/job.h"
#include "core/rank/learned/model.h"

namespace mutuals::evaluate {

// One viewer's pool, in which a hidden edge leads to at least one candidate.
struct Lesson {
  std::vector<rank::learned::Features> features;
  // By candidate: what finding it adds to the viewer's recall.
  std::vector<float> gains;
};

// Uses only the edges that are visible in `test`.
std::vector<Lesson> GatherLessons(const Network& network, std::span<const Role> test,
                                  Random& random, Job& job);

// The most that the lessons of a graph with so many nodes take.
uint64_t EstimateLessonBytes(uint64_t nodes);

}  // namespace mutuals::evaluate
