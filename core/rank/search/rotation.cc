#include "core/rank/search/rotation.h"

#include <algorithm>
#include <utility>

#include "core/rank/id_resolver.h"

namespace mutuals::rank {
namespace {

// SplitMix64's step. The standard library's and Abseil's hashes differ from process to process.
uint64_t Mix(uint64_t x) {
  x += 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

uint64_t Extend(uint64_t hash, std::string_view text) {
  for (const char byte : text) hash = Mix(hash ^ static_cast<uint8_t>(byte));
  return Mix(hash + text.size());
}

}  // namespace

void Rotate(const graph::View& view, const Query& query, std::vector<Suggestion>& ranking) {
  if (ranking.size() <= query.limit) return;
  const uint64_t seed =
      Extend(Extend(0, query.rotation), query.viewer ? IdOf(view, query, *query.viewer) : "");
  std::vector<std::pair<double, size_t>> waits;
  waits.reserve(ranking.size());
  for (size_t rank = 0; rank < ranking.size(); ++rank) {
    const uint64_t hash = Extend(seed, IdOf(view, query, ranking[rank].node));
    const double uniform = static_cast<double>((hash >> 11) + 1) * 0x1p-53;
    // With ten to a page, the best is on about three pages in four and the worst on one in ten.
    const double mean_wait = rank + 1 + query.limit / 4.0;
    waits.emplace_back(-PortableLog(uniform) * mean_wait, rank);
  }
  std::ranges::nth_element(waits, waits.begin() + query.limit);
  waits.resize(query.limit);
  std::ranges::sort(waits, {}, &std::pair<double, size_t>::second);
  for (size_t i = 0; i < waits.size(); ++i) ranking[i] = ranking[waits[i].second];
  ranking.resize(query.limit);
}

}  // namespace mutuals::rank
