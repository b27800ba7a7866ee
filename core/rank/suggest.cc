#include "core/rank/suggest.h"

#include <algorithm>
#include <limits>

#include "core/rank/gauges.h"
#include "core/rank/popular.h"
#include "core/rank/prune.h"
#include "core/rank/rescore.h"
#include "core/rank/sieve.h"
#include "core/rank/tally.h"
#include "core/rank/top_k.h"

namespace mutuals::rank {
namespace {

// With more vias than this, 16 bits leave each under 32 units and rounding lets too many survive.
constexpr size_t kMaxViasForNarrowSums = 2048;

template <typename Counter, typename Gauge>
std::span<Survivor> Drain(const Search& search, const Gauge& gauge, Tally<Counter>& tally,
                          Pruning<Gauge> pruning) {
  Sieve sieve(search, gauge, search.vias.last(pruning.skipped), pruning.bar);
  tally.Drain(sieve.cutoff(), sieve);
  return sieve.Survivors();
}

template <typename Counter, typename Gauge>
std::span<Survivor> Sift(const Search& search, const Gauge& gauge) {
  Tally<Counter> tally(search);
  tally.AddUpTo(search.plain_vias().size());
  const Pruning<Gauge> pruning = ChoosePruning(search, gauge, tally);
  if (pruning.skipped < search.hub_count) tally.AddUpTo(search.vias.size() - pruning.skipped);
  return Drain(search, gauge, tally, pruning);
}

template <typename Gauge>
std::vector<Suggestion> PickBest(const Search& search, const Gauge& gauge,
                                 std::span<const Survivor> survivors) {
  TopK top(search.view, search.query.limit);
  for (const Survivor& each : survivors) top.Offer(gauge.Read(each));
  return std::move(top).Take();
}

// For the gauges that can tell a true score.
template <typename Counter, typename Gauge>
std::vector<Suggestion> RankWith(const Search& search) {
  const Gauge gauge(search);
  return PickBest(search, gauge, Sift<Counter>(search, gauge));
}

template <typename Counter>
std::vector<Suggestion> RankByAttachment(const Search& search) {
  if (auto found = ProbePopular<Counter>(search)) return *std::move(found);
  Tally<Counter> tally(search);
  tally.AddUpTo(search.vias.size());
  if (auto found = LookUpPopular(search, tally)) return *std::move(found);
  const CountGauge<Scorer::kPreferentialAttachment> gauge(search);
  return PickBest(search, gauge, Drain(search, gauge, tally, {}));
}

template <typename Counter>
std::vector<Suggestion> RankByCount(const Search& search) {
  switch (search.query.scorer) {
    case Scorer::kCommonNeighbors:
      return RankWith<Counter, CountGauge<Scorer::kCommonNeighbors>>(search);
    case Scorer::kJaccard:
      return RankWith<Counter, CountGauge<Scorer::kJaccard>>(search);
    default:
      return RankByAttachment<Counter>(search);
  }
}

template <typename Counter>
std::vector<Suggestion> RankBySum(const Search& search) {
  const RoundedGauge gauge(search, std::numeric_limits<Counter>::max());
  return Rescorer<Counter>(search).Run(gauge, Sift<Counter>(search, gauge));
}

std::vector<Suggestion> RankTwoHops(const Search& search) {
  const size_t vias = search.vias.size();
  if (vias < search.min_mutuals) return {};
  const Plan& plan = search.query.plan;
  const bool wide = plan.wide_counters == Plan::kAlways;

  if (search.query.scorer == Scorer::kAdamicAdar ||
      search.query.scorer == Scorer::kResourceAllocation) {
    if (wide || vias > kMaxViasForNarrowSums) return RankBySum<uint32_t>(search);
    if (vias > TaggedGauge::kMaxVias || plan.tag_counters == Plan::kNever) {
      return RankBySum<uint16_t>(search);
    }
    return RankWith<uint16_t, TaggedGauge>(search);
  }
  if (wide || vias > std::numeric_limits<uint16_t>::max()) return RankByCount<uint32_t>(search);
  if (vias > std::numeric_limits<uint8_t>::max()) return RankByCount<uint16_t>(search);
  return RankByCount<uint8_t>(search);
}

void FillWithPopular(const graph::View& view, const Query& query, Meter& meter,
                     std::vector<Suggestion>& page) {
  const Exclusions exclusions(view, query);
  std::vector<Node> ranked(page.size());
  std::ranges::transform(page, ranked.begin(), &Suggestion::node);
  std::ranges::sort(ranked);

  const auto fill_from = [&](const graph::Popularity& popularity) {
    page.resize(ranked.size());
    popularity.Walk([&](Node node, const graph::NodeSet& followers) {
      meter.Spend(kLookupWork);
      if (!exclusions.Contains(node) && !std::ranges::binary_search(ranked, node)) {
        page.push_back({0, followers.size(), node, 0});
      }
      return page.size() < query.limit;
    });
  };
  fill_from(view.popularity());
  if (page.size() == query.limit || view.popularity().complete()) return;

  // This viewer has excluded nearly all of the nodes that are kept in order.
  meter.Spend(uint64_t{view.node_limit()} * 4);
  fill_from(view.ScanPopularity(query.limit + exclusions.size()));
}

}  // namespace

std::vector<Suggestion> Suggest(const graph::View& view, const Query& query, Scratch& scratch,
                                Meter& meter) {
  if (query.limit == 0) return {};
  std::vector<Suggestion> page;
  if (query.viewer) page = RankTwoHops(Search(view, query, scratch, meter));
  if (query.fill_with_popular && page.size() < query.limit) {
    FillWithPopular(view, query, meter, page);
  }
  return page;
}

}  // namespace mutuals::rank
