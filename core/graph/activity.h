// What is kept of the times of a node's edges and touches: seven numbers, however many there were.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>

#include "core/graph/node.h"

namespace mutuals::graph {

// Whole seconds since 1970.
using Second = uint32_t;
inline constexpr Second kNever = 0;

// Rounds down. Anything before the first second is kNever.
inline Second ToSecond(Time time) {
  const int64_t seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
  return std::clamp<int64_t>(seconds, kNever, UINT32_MAX);
}
inline Time ToTime(Second second) { return Time(std::chrono::seconds(second)); }

// The dated edges that a node has gained, at either end. Removing one takes nothing away.
struct EdgeHistory {
  // A quarter of a day, then 2, 16 and 128 days.
  static constexpr std::array<float, 4> kHalfLives = {21'600, 172'800, 1'382'400, 11'059'200};
  // By half-life, the sum over the edges of 2^(-age / half-life).
  using DecayedCounts = std::array<float, kHalfLives.size()>;

  bool operator==(const EdgeHistory&) const = default;

  bool empty() const { return last == kNever; }
  // Edges may come in any order, which changes only the rounding.
  void Add(Second time);
  // `now` is not before `last`. The result has the same bits on every machine.
  DecayedCounts CountsAt(Second now) const;

  Second first = kNever;
  Second last = kNever;
  // As of `last`.
  DecayedCounts counts{};
};

struct Activity {
  bool operator==(const Activity&) const = default;

  EdgeHistory edges;
  // Its latest touch or dated edge, not counting a follow by someone else.
  Second last_active = kNever;
};

}  // namespace mutuals::graph
