// Fits the learned scorer's network.
//
// The loss is listwise: the cross-entropy between a softmax over a viewer's pool and where its
// hidden edges lead. Only the order within a pool counts, as in serving, and each viewer counts by
// what it could add to the mean recall.
#pragma once

#include <span>

#include "core/evaluate/training_examples.h"

namespace mutuals::evaluate {

// `examples` is not empty.
rank::learned::Weights Fit(std::span<const TrainingExample> examples, Random& random,
                           const Job& job);

}  // namespace mutuals::evaluate
