#include "core/graph/activity.h"

#include <bit>

namespace mutuals::graph {
namespace {

using DecayedCounts = EdgeHistory::DecayedCounts;

// 2^(-age / half-life) to four digits, without the C library, whose last bit differs by machine.
[[gnu::always_inline]] inline DecayedCounts DecayOver(Second age) {
  constexpr float kMostHalvings = 64;
  DecayedCounts factors;
#pragma GCC unroll 4
  for (size_t i = 0; i < factors.size(); ++i) {
    const float halvings =
        std::min(static_cast<float>(age) * (1 / EdgeHistory::kHalfLives[i]), kMostHalvings);
    const auto whole = static_cast<int32_t>(halvings);
    const float part = halvings - static_cast<float>(whole);
    const auto power = std::bit_cast<float>(std::bit_cast<int32_t>(1.0F) - (whole << 23));
    factors[i] = power * (1 + part * (-0.6914F + part * (0.2310F - part * 0.0396F)));
  }
  return factors;
}

}  // namespace

void EdgeHistory::Add(Second time) {
  const bool is_latest = time > last;
  const DecayedCounts decay = DecayOver(is_latest ? time - last : last - time);
  for (size_t i = 0; i < counts.size(); ++i) {
    counts[i] = is_latest ? counts[i] * decay[i] + 1 : counts[i] + decay[i];
  }
  first = empty() ? time : std::min(first, time);
  last = std::max(last, time);
}

DecayedCounts EdgeHistory::CountsAt(Second now) const {
  DecayedCounts decayed = DecayOver(now - last);
  for (size_t i = 0; i < counts.size(); ++i) decayed[i] *= counts[i];
  return decayed;
}

}  // namespace mutuals::graph
