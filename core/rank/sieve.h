// Turns a tally's hits into the best suggestions, and tells the tally what it can leave out.
//
// It is exact because it drops a node only when its counter, with every skipped hub added, is below
// what the gauge needs to reach a score that `limit` other candidates are known to have.
#pragma once

#include <span>
#include <vector>

#include "core/rank/search.h"
#include "core/rank/top_k.h"

namespace mutuals::rank {

template <typename Gauge>
class Sieve {
 public:
  // The tally left out the `skipped` hubs. `limit` candidates are known to have `threshold`.
  Sieve(const Search& search, const Gauge& gauge, std::span<const Via> skipped, double threshold)
      : search_(search),
        gauge_(gauge),
        skipped_(skipped),
        needed_(gauge.Needed(threshold)),
        top_(search.view, search.query.limit) {
    for (const Via& hub : skipped) skipped_units_ += hub.units;
    search.scratch.survivors.clear();
  }

  // The least counter that is still of interest.
  uint64_t cutoff() const { return CutoffWithout(skipped_units_); }

  // Returns the new cutoff. Unless the gauge is exact, every node that may yet be among the best
  // goes to Scratch::survivors.
  uint64_t operator()(std::span<Hit> hits) {
    search_.meter.Spend(hits.size() * (skipped_.size() + 4));
    hits = AddSkipped(hits);
    for (const Hit hit : hits) search_.view.PrefetchIn(hit.node);
    for (const Hit hit : hits) {
      const graph::NodeSet incoming = search_.view.In(hit.node);
      if (!graph::VisibilityOf(incoming).suggestible) continue;
      const Suggestion at_least = gauge_.Read(hit, incoming.size());
      if (at_least.mutual_count >= search_.min_mutuals) top_.Offer(at_least);
      if constexpr (!Gauge::kExact) search_.scratch.survivors.push_back(hit);
    }
    needed_ = std::max(needed_, gauge_.Needed(top_.threshold()));
    return cutoff();
  }

  uint64_t needed() const { return needed_; }
  double threshold() const { return top_.threshold(); }
  std::vector<Suggestion> Take() && { return std::move(top_).Take(); }

 private:
  uint64_t CutoffWithout(uint64_t units) const { return needed_ > units ? needed_ - units : 1; }

  // Probes one hub after another, and keeps the hits that can still make it.
  std::span<Hit> AddSkipped(std::span<Hit> hits) const {
    uint64_t remaining = skipped_units_;
    for (const Via& hub : skipped_) {
      remaining -= hub.units;
      const uint64_t bar = CutoffWithout(remaining);
      const graph::Bitmap members = hub.out.bitmap();
      size_t kept = 0;
      for (Hit hit : hits) {
        hit.counter += hub.units * members.Contains(hit.node);
        hits[kept] = hit;
        kept += hit.counter >= bar;
      }
      hits = hits.first(kept);
    }
    return hits;
  }

  const Search& search_;
  const Gauge& gauge_;
  const std::span<const Via> skipped_;
  uint64_t skipped_units_ = 0;
  uint64_t needed_;
  TopK top_;
};

}  // namespace mutuals::rank
