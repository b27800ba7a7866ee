// The learned scorer's vector loops, compiled for each instruction set that Highway has.
//
// All give the same bits everywhere. Sums over a list or across lanes are of integers, and the rest
// are single IEEE operations in a fixed order. Logarithms and powers are read off a float's
// exponent and mantissa: off by some percent, but alike in fitting and in serving.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "core/graph/node_set.h"
#include "core/rank/model.h"

namespace mutuals::rank::learned {

// A base-two logarithm in fixed point. It is exact at powers of two, and straight in between.
using RoughLog = int32_t;
inline constexpr int32_t kOctave = 1 << 21;
// A float's bits count this much more finely, so a RoughLog times a number of quarters is in bits.
inline constexpr int32_t kQuarters = 4;
inline constexpr int32_t kBitsOfOne = std::bit_cast<int32_t>(1.0F);

// `x` is positive.
inline RoughLog RoughLogOf(uint32_t x) {
  return (std::bit_cast<uint32_t>(static_cast<float>(x)) - kBitsOfOne) / kQuarters;
}

inline constexpr size_t kSignalCount = 16;

// What a node passes on to the candidates that it links to. One vector add sums them all.
struct alignas(64) Signals : std::array<int32_t, kSignalCount> {};

// The three numbers that a node's signals are made of.
struct NodeStats {
  RoughLog share;
  RoughLog mutuals;
  RoughLog degree;
};

// Signal i is the number whose float has the bits base[i] + share[i] * NodeStats::share + ...
struct SignalExponents {
  Signals base;
  Signals share;
  Signals mutuals;
  Signals degree;
};

void ComputeSignals(const SignalExponents& exponents, std::span<const NodeStats> stats,
                    Signals* signals);

// RateCloseness and ChooseHighest need room for this many more items after their arrays.
inline constexpr size_t kBlock = 32;
// A priority is a logarithm in these steps, and is below the limit.
inline constexpr RoughLog kPriorityStep = kOctave / 16;
inline constexpr int kPriorityLimit = 1 << 10;

// Writes a priority that rises with each sum, from one up.
void RateCloseness(std::span<const uint32_t> sums, int16_t* priorities);

// What becomes of equal priorities if only some of them fit.
enum class Ties : bool { kOut, kIn };

// Writes the positions of the `limit` highest priorities above zero, and returns their number.
size_t ChooseHighest(std::span<int16_t> priorities, size_t limit, Ties ties, uint16_t* chosen);

// What the features are the logarithms of. None is negative.
using Counts = std::array<int32_t, kFeatureCount>;

// Both ends are multiples of this.
inline constexpr size_t kFeatureBlock = 8;
struct FeatureRange {
  size_t size() const { return end - begin; }

  size_t begin;
  size_t end;
};

// Writes the sum of `signals[indexes[member]]` over `set` to `sums`. `signals[0]` is zero.
void SumSignals(const graph::NodeSet& set, const uint16_t* indexes, const Signals* signals,
                int32_t* sums);

// Likewise the sum of `signals[i]` where `set` has `nodes[i]`.
void ProbeSignals(graph::Bitmap set, std::span<const graph::Node> nodes, const Signals* signals,
                  int32_t* sums);

// Writes the logarithm of one more than each count.
void TakeLogarithms(std::span<const Counts> rows, FeatureRange range, Features* features);

inline constexpr float kOutputUnit = 0x1p-16F;

// Writes the network's output for each row, in units of kOutputUnit.
void Predict(const Network& network, std::span<const Features> rows, FeatureRange range,
             int32_t* outputs);

}  // namespace mutuals::rank::learned
