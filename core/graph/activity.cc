#include "core/graph/activity.h"

#include <bit>

namespace mutuals::graph {
namespace {

// 2^(-age / half_life) to four digits, without the C library, whose last bit differs by machine.
float Decay(Second age, float half_life) {
  constexpr float kMostHalvings = 64;
  const float halvings = std::min(static_cast<float>(age) / half_life, kMostHalvings);
  const auto whole = static_cast<int32_t>(halvings);
  const float part = halvings - static_cast<float>(whole);
  const auto power = std::bit_cast<float>(std::bit_cast<int32_t>(1.0F) - (whole << 23));
  return power * (1 + part * (-0.6914F + part * (0.2310F - part * 0.0396F)));
}

}  // namespace

void EdgeHistory::Add(Second time) {
  first = empty() ? time : std::min(first, time);
  const Second latest = std::max(last, time);
  counts = CountsAt(latest);
  last = latest;
  for (size_t i = 0; i < counts.size(); ++i) counts[i] += Decay(last - time, kHalfLives[i]);
}

EdgeHistory::DecayedCounts EdgeHistory::CountsAt(Second now) const {
  DecayedCounts decayed = counts;
  for (size_t i = 0; i < counts.size(); ++i) decayed[i] *= Decay(now - last, kHalfLives[i]);
  return decayed;
}

}  // namespace mutuals::graph
