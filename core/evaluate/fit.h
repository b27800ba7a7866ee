// Fits the learned scorer's networks.
//
// The loss is listwise: the cross-entropy between a softmax over a viewer's pool and where its
// hidden edges lead. Only the order within a pool counts, as in serving, and each viewer counts by
// what it could add to the mean recall.
#pragma once

#include <span>

#include "core/evaluate/training_examples.h"
#include "core/rank/learned/kernels.h"

namespace mutuals::evaluate {

// `examples` is not empty, and has the features of `range`.
rank::learned::Network Fit(std::span<const TrainingExample> examples,
                           rank::learned::FeatureRange range, Random& random, const Job& job);

// The fewest finalists with which `final` finds nearly all that it does with every one of
// `examples`.
uint32_t ChooseFinalists(std::span<const TrainingExample> examples,
                         rank::learned::FeatureRange range, const rank::learned::Network& final);

}  // namespace mutuals::evaluate
