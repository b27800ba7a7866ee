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

// ChooseHighest and CountGreater need room for this many more items after their arrays.
inline constexpr size_t kBlock = 32;
// Above every priority.
inline constexpr int kPriorityLimit = 1 << 10;

// Returns the lowest cut, from zero up, that at most `limit` of `priorities` are above. Writes
// their indexes to `chosen` and their number to `count`.
int16_t ChooseHighest(std::span<int16_t> priorities, size_t limit, uint16_t* chosen, size_t& count);

// The sums of a candidate's signals, then its other features. None is negative.
using Counts = std::array<int32_t, kFeatureCount>;

// Writes the sum of `signals[indexes[member]]` over `set` to the start of `row`. `signals[0]` is
// zero.
void SumSignals(const graph::NodeSet& set, const uint16_t* indexes, const Signals* signals,
                Counts& row);

// Likewise the sum of `signals[i]` where `set` has `nodes[i]`.
void ProbeSignals(graph::Bitmap set, std::span<const graph::Node> nodes, const Signals* signals,
                  Counts& row);

// Writes the logarithm of one more than each count.
void TakeLogarithms(std::span<const Counts> rows, Features* features);

inline constexpr float kOutputUnit = 0x1p-16F;

// Writes the network's output for each row, in units of kOutputUnit.
void Predict(const Weights& weights, std::span<const Features> rows, int32_t* outputs);

// Writes how many of `outputs` are greater than each.
void CountGreater(std::span<const int32_t> outputs, int32_t* counts);

}  // namespace mutuals::rank::learned
