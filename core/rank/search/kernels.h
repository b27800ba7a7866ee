// The vector loops over an array of counters, compiled for each instruction set that Highway has
// and chosen at run time. Counter is uint8_t, uint16_t or uint32_t.
#pragma once

#include <cstddef>
#include <span>

#include "core/rank/search/buffers.h"

namespace mutuals::rank {

// The loops work on whole blocks of this many counters.
inline constexpr size_t kCounterBlock = 256;

// Adds each hub's units to the counters of its members in one page of its bitmap. `counters` points
// at the first node of that page, and `size` counters are covered.
template <typename Counter>
void AddBitmapPages(std::span<const Via> hubs, size_t page, Counter* counters, size_t size);

// Zeroes counters from `position` on, and writes those that were at least `cutoff`, which is not
// zero, to `hits`. It stops at `end` or after the block that brings it to `wanted` hits, advances
// `position`, and returns the number of hits.
template <typename Counter>
size_t Sweep(Counter* counters, size_t& position, size_t end, Counter cutoff, size_t wanted,
             Hit* hits);

}  // namespace mutuals::rank
