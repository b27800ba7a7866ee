// Keeps the hits of a tally that may be among the best, and tells the tally what it can leave out.
//
// It is exact because it drops a node only when its counter, with every skipped hub added, is below
// what the gauge needs to reach a key that `limit` other candidates are known to have.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/rank/search.h"
#include "core/rank/threshold.h"
#include "core/rank/top_k.h"

namespace mutuals::rank {

// Moves the items that `keep` accepts to the front, in order and with no branch to mispredict.
// `keep` may change them.
template <typename T, typename Keep>
std::span<T> Filter(std::span<T> items, Keep&& keep) {
  size_t kept = 0;
  for (T item : items) {
    const bool wanted = keep(item);
    items[kept] = item;
    kept += wanted;
  }
  return items.first(kept);
}

template <typename Gauge>
class Sieve {
 public:
  using Key = typename Gauge::Key;

  // The tally left out the `skipped` hubs. `limit` candidates are known to reach `bar`.
  Sieve(const Search& search, const Gauge& gauge, std::span<const Via> skipped, Key bar)
      : search_(search), gauge_(gauge), skipped_(skipped), best_(search.query.limit) {
    for (const Via& hub : skipped) skipped_units_ += hub.units;
    Raise(bar);
  }

  Key bar() const { return bar_; }
  // The least counter that is still of interest.
  uint64_t cutoff() const { return CutoffWithout(skipped_units_); }

  // Takes hits, and returns the new cutoff.
  uint64_t operator()(std::span<Hit> hits) {
    search_.meter.Spend(hits.size() * (skipped_.size() + 4));
    if (count_ >= kManySurvivors) KeepOnlyTheBest();
    std::vector<Survivor>& room = search_.scratch.survivors;
    if (room.size() < count_ + hits.size()) room.resize(2 * (count_ + hits.size()));
    for (size_t start = 0; start < hits.size(); start += kStride) {
      const auto stride = hits.subspan(start, std::min(kStride, hits.size() - start));
      const uint64_t least = cutoff();
      Examine(AddSkipped(Filter(stride, [least](Hit hit) { return hit.counter >= least; })));
    }
    return cutoff();
  }

  // Every node that may be among the best. They last until the next sieve is used.
  std::span<Survivor> Survivors() const {
    const std::span<Survivor> kept(search_.scratch.survivors.data(), count_);
    return Filter(kept, [&](const Survivor& each) { return gauge_.MayReach(each, bar_); });
  }

 private:
  // Short enough that the bar rises early, long enough to overlap the cache misses of rows.
  static constexpr size_t kStride = 32;
  static constexpr size_t kManySurvivors = 16'384;

  // Ties can make a survivor of every node. Where scores are known, ids settle them as they come.
  void KeepOnlyTheBest() {
    if constexpr (requires(Survivor each) { gauge_.Read(each); }) {
      if (count_ < 2 * size_t{search_.query.limit}) return;
      const auto kept = std::span(search_.scratch.survivors).first(count_);
      count_ = search_.query.limit;
      std::ranges::nth_element(kept, kept.begin() + count_, RanksBefore{&search_.view},
                               [&](const Survivor& each) { return gauge_.Read(each); });
    }
  }

  uint64_t CutoffWithout(uint64_t units) const { return needed_ > units ? needed_ - units : 1; }

  void Raise(Key bar) {
    bar_ = bar;
    needed_ = gauge_.Needed(bar);
  }

  void Examine(std::span<const Hit> hits) {
    Survivor* const first = search_.scratch.survivors.data() + count_;
    Survivor* next = first;
    const graph::View::Rows rows = search_.view.incoming_rows();
    const Gauge& gauge = gauge_;
    const Key bar = bar_;
    for (const Hit hit : hits) rows.Prefetch(hit.node);
    for (const Hit hit : hits) {
      const graph::NodeSet incoming = rows[hit.node];
      const Survivor each = {hit.node, hit.counter, incoming.size()};
      *next = each;
      const bool may_reach = gauge.MayReach(each, bar);
      const bool suggestible = graph::VisibilityOf(incoming).suggestible;
      next += may_reach & suggestible;
    }
    if (const Exclusions& exclusions = search_.exclusions; exclusions.has_unlisted()) {
      next = std::remove_if(first, next,
                            [&](Survivor each) { return exclusions.IsUnlisted(each.node); });
    }
    count_ += next - first;
    for (const Survivor& each : std::span(first, next)) {
      if (const Key floor = gauge.Floor(each); floor > bar) best_.Add(floor);
    }
    if (best_.value() > bar) Raise(best_.value());
  }

  // Probes one hub after another, and keeps the hits that can still make it.
  std::span<Hit> AddSkipped(std::span<Hit> hits) const {
    uint64_t remaining = skipped_units_;
    for (const Via& hub : skipped_) {
      remaining -= hub.units;
      hits = Filter(hits, [members = hub.out.bitmap(), units = hub.units,
                           least = CutoffWithout(remaining)](Hit& hit) {
        hit.counter += units * members.Contains(hit.node);
        return hit.counter >= least;
      });
    }
    return hits;
  }

  const Search& search_;
  const Gauge& gauge_;
  const std::span<const Via> skipped_;
  uint64_t skipped_units_ = 0;
  Key bar_;
  uint64_t needed_;
  Threshold<Key> best_;
  size_t count_ = 0;
};

}  // namespace mutuals::rank
