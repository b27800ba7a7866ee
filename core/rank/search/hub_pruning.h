// Chooses hubs whose lists need not be read: MaxScore, from search engines' top-k queries.
//
// Once the short lists are counted, the leaders of a sample are completed by probing the hubs'
// bitmaps. That gives a score that `limit` real candidates have. If the units of some hubs together
// fall short of it, a node that lies only in their lists cannot be among the best, so those lists
// can be skipped and only probed for the nodes found elsewhere. The sample and the cost model
// affect how much is skipped, never the answer.
#pragma once

#include <algorithm>
#include <array>

#include "core/rank/search/candidate_filter.h"
#include "core/rank/search/score_accumulator.h"

namespace mutuals::rank {

template <typename Bound>
struct Pruning {
  // How many of the last, and so largest, hubs to skip.
  size_t skipped = 0;
  // A key that `limit` candidates are known to reach.
  typename Bound::Key threshold = 0;
};

// Leaders lie in many lists, so a few short lists hold most of them.
inline constexpr size_t kPruningSample = 512;
// What that costs in all, and again for each hub.
inline constexpr int64_t kSamplingWork = 4096;
inline constexpr int64_t kProbingWork = 1024;

template <typename Counter, typename Bound>
typename Bound::Key SampleThreshold(const Search& search, const Bound& bound,
                                    ScoreAccumulator<Counter>& accumulator) {
  // Zeroing a counter for the moment keeps its node from being taken twice.
  std::array<Hit, kPruningSample + 1> sample;
  size_t size = 0;
  const uint32_t typical = search.paths / search.vias.size();
  for (const Via& via : accumulator.added()) {
    if (via.out.size() > typical || size + via.out.size() > kPruningSample) continue;
    via.out.ForEach([&](Node node) {
      sample[size] = {node, std::exchange(accumulator[node], 0)};
      size += sample[size].counter != 0;
    });
  }
  for (const Hit hit : std::span(sample).first(size)) accumulator[hit.node] = hit.counter;
  const Eligibility& eligibility = search.eligibility;
  size = eligibility.KeepIfAttributesAllow(std::span(sample).first(size)).size();
  if (size < search.query.limit) return 0;

  // A long list of dismissals tends to hold the very leaders, so then there must be more of them.
  const Reasons rest = eligibility.unlisted_reasons() & ~kAttributeReasons;
  const size_t wanted = size_t{search.query.limit} * (rest == 0 ? 2 : 3);
  const auto leaders = std::span(sample).first(std::min(size, wanted));
  std::ranges::partial_sort(sample.begin(), sample.begin() + leaders.size(), sample.begin() + size,
                            std::greater(), &Hit::counter);
  CandidateFilter filter(search, bound, search.hubs(), 0, rest);
  filter(leaders);
  return filter.threshold();
}

// `accumulator` holds the plain vias.
template <typename Counter, typename Bound>
Pruning<Bound> ChoosePruning(const Search& search, const Bound& bound,
                             ScoreAccumulator<Counter>& accumulator) {
  // Each hub is probed for every leader at least, whether or not it is skipped in the end.
  int64_t savings = 0;
  for (const Via& hub : search.hubs()) savings += accumulator.WorkToAdd(hub) - kProbingWork;
  const Plan::Choice choice = search.query.plan.prune_hubs;
  if (!Plan::Decide(choice, savings > kSamplingWork)) return {};

  Pruning<Bound> best = {.threshold = SampleThreshold(search, bound, accumulator)};
  uint64_t cutoff = bound.Needed(best.threshold);
  double paths = search.paths;
  double path_units = 0;
  for (const Via& via : search.vias) path_units += static_cast<double>(via.units) * via.out.size();

  double saved = 0;
  double best_gain = 0;
  for (size_t skipped = 1; skipped <= search.hub_count; ++skipped) {
    const Via& hub = search.vias[search.vias.size() - skipped];
    if (hub.units >= cutoff) break;
    cutoff -= hub.units;
    paths -= hub.out.size();
    path_units -= static_cast<double>(hub.units) * hub.out.size();
    saved += accumulator.WorkToAdd(hub);
    // A lower cutoff lets more nodes through to be probed. In social graphs, the share of two-hop
    // nodes that have m mutuals falls off about as the cube of m.
    const double mutuals = std::max(1.0, cutoff * paths / std::max(path_units, 1.0));
    const double probes = paths / (mutuals * mutuals * mutuals) * skipped;
    const double gain = saved - 3 * probes;
    if (!Plan::Decide(choice, gain > best_gain)) continue;
    best.skipped = skipped;
    best_gain = gain;
  }
  return best;
}

}  // namespace mutuals::rank
