// What `mutuals tune` fits: two small networks over a candidate's features.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

#include "core/rank/scorer.h"

namespace mutuals::rank {
namespace learned {

// Weights mean nothing beside other features than they were fitted to. Raise this with any change
// to what a feature means, to the pool or to the shape of the networks.
inline constexpr uint32_t kFeatureSet = 2;

inline constexpr size_t kFeatureCount = 48;
inline constexpr size_t kHiddenUnits = 16;
inline constexpr uint32_t kMaxFinalists = 128;

// Base-two logarithms, from 0 to 31. learned/features.h says of what.
using Features = std::array<float, kFeatureCount>;

// The output is the sum over h of output[h] * max(0, bias[h] + the sum over f of input[f][h] *
// feature f).
struct Network {
  using Layer = std::array<float, kHiddenUnits>;

  // Within this no float can overflow, so every output is a number.
  static constexpr float kLargest = 1e6;

  bool operator==(const Network&) const = default;

  std::array<Layer, kFeatureCount> input;
  Layer bias;
  Layer output;
};

// What a model heeds besides the edges. It is blind to whatever its graph lacked when it was
// fitted.
struct Inputs {
  bool operator==(const Inputs&) const = default;

  bool times = false;
  bool groups = false;
};

struct Weights {
  bool operator==(const Weights&) const = default;

  Inputs inputs;
  // How many candidates the second network orders. The pool that the first one screens grows with
  // it, as does the number of nodes that features draw on, and so most of a query's time.
  uint32_t finalists = kMaxFinalists;
  Network screening;
  Network final;
};

}  // namespace learned

// Fitted weights, or the formula that they did not beat.
using Model = std::variant<learned::Weights, Scorer>;

}  // namespace mutuals::rank
