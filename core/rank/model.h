// What `mutuals tune` fits: a network with one hidden layer over a candidate's features.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "core/rank/scorer.h"

namespace mutuals::rank {
namespace learned {

// Weights mean nothing beside other features than they were fitted to. Raise this with any change
// to what a feature means, to the pool or to the shape of the network.
inline constexpr uint32_t kFeatureSet = 1;

inline constexpr size_t kFeatureCount = 24;
inline constexpr size_t kHiddenUnits = 16;

// Base-two logarithms, from 0 to 31. learned/pool.h says of what.
using Features = std::array<float, kFeatureCount>;

// The output is the sum over h of output[h] * max(0, bias[h] + the sum over f of input[f][h] *
// feature f).
struct Weights {
  using Layer = std::array<float, kHiddenUnits>;

  // Within this no sum can overflow, so every output is a number.
  static constexpr float kLargest = 1e6;

  bool operator==(const Weights&) const = default;

  std::array<Layer, kFeatureCount> input;
  Layer bias;
  Layer output;
};

}  // namespace learned

// Fitted weights, or the formula that they did not beat.
using Model = std::variant<learned::Weights, Scorer>;

}  // namespace mutuals::rank
