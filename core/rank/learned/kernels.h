// The learned scorer's vector loops, compiled for each instruction set that Highway has.
//
// All give the same bits everywhere. Sums over a list are of integers. Floating-point steps are
// single IEEE operations, in a fixed order and within one lane. Logarithms and powers are read off
// a float's exponent and mantissa: off by some percent, but alike in fitting and in serving.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "core/graph/node_set.h"
#include "core/rank/learned/model.h"

namespace mutuals::rank::learned {

inline constexpr size_t kSignalCount = 16;

// What a node passes on to the candidates that it links to. One vector add sums them all.
struct alignas(64) Signals : std::array<uint32_t, kSignalCount> {};

// How a node stands to the viewer. None is zero.
struct Standing {
  float share;
  float mutuals;
  float degree;
};

// Signal i is 2^scale[i] * share^share[i] * mutuals^mutuals[i] * degree^degree[i], rounded down.
struct PowerLaws {
  using Exponents = std::array<float, kSignalCount>;

  Exponents scale;
  Exponents share;
  Exponents mutuals;
  Exponents degree;
};

// A float's bits count up by this much for each doubling, from those of one.
inline constexpr float kBitsPerOctave = 0x1p23F;
inline constexpr int32_t kBitsOfOne = std::bit_cast<int32_t>(1.0F);

// Exact at powers of two, and straight in between.
inline float RoughLog2(float x) {
  return static_cast<float>(std::bit_cast<int32_t>(x) - kBitsOfOne) / kBitsPerOctave;
}

void ApplyLaws(const PowerLaws& laws, std::span<const Standing> standings, Signals* signals);

// Adds `signals[places[node]]` to `sum` for each of `nodes`.
void SumSignals(std::span<const graph::Node> nodes, const uint16_t* places, const Signals* signals,
                Signals& sum);

// Replaces each value, which is not negative, by the logarithm of one more than it.
void TakeLogarithms(std::span<Features> rows);

// Writes the network's output for each row.
void Predict(const Weights& weights, std::span<const Features> rows, float* outputs);

}  // namespace mutuals::rank::learned
