// Keeps the hits of an accumulator that may be among the best, and tells the accumulator what it
// can leave out.
//
// It is exact because it drops a node only when its counter, with every skipped hub added, is below
// what the bound needs to reach a key that `limit` other candidates are known to have.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/rank/keep_if.h"
#include "core/rank/search/search.h"
#include "core/rank/search/threshold.h"
#include "core/rank/search/top_k.h"

namespace mutuals::rank {

template <typename Bound>
class CandidateFilter {
 public:
  using Key = typename Bound::Key;

  // The accumulator left out the `skipped` hubs. `limit` candidates are known to reach `threshold`.
  // Hits are still to be asked about `reasons`.
  CandidateFilter(const Search& search, const Bound& bound, std::span<const Via> skipped,
                  Key threshold, Reasons reasons)
      : search_(search),
        bound_(bound),
        skipped_(skipped),
        reasons_(reasons & ~(kAttributeReasons | kRowReasons)),
        best_(search.query.limit) {
    for (const Via& hub : skipped) skipped_units_ += hub.units;
    Raise(threshold);
  }

  Key threshold() const { return threshold_; }
  // The least counter that is still of interest, among the nodes that the accumulator has reached.
  uint64_t cutoff() const { return std::max<uint64_t>(CutoffWithout(skipped_units_), 1); }

  // Takes hits, and returns the new cutoff.
  uint64_t operator()(std::span<Hit> hits) {
    search_.meter.Spend(hits.size() * (skipped_.size() + 4));
    // Attributes go first, since a column is far smaller than the rows.
    hits = search_.eligibility.KeepIfAttributesAllow(hits);
    if (count_ >= kManyCandidates) KeepOnlyTheBest();
    std::vector<Candidate>& room = search_.scratch.candidates;
    if (room.size() < count_ + hits.size()) room.resize(2 * (count_ + hits.size()));
    for (size_t start = 0; start < hits.size(); start += kStride) {
      const auto stride = hits.subspan(start, std::min(kStride, hits.size() - start));
      const uint64_t least = CutoffWithout(skipped_units_);
      Examine(AddSkipped(KeepIf(stride, [least](Hit hit) { return hit.counter >= least; })));
    }
    return cutoff();
  }

  // Every node that may be among the best. They last until the next filter is used.
  std::span<Candidate> Candidates() const {
    const std::span<Candidate> kept(search_.scratch.candidates.data(), count_);
    return KeepIf(kept, [&](const Candidate& each) { return bound_.MayReach(each, threshold_); });
  }

 private:
  // Short enough that the threshold rises early, long enough to overlap the cache misses of rows.
  static constexpr size_t kStride = 32;
  static constexpr size_t kManyCandidates = 16'384;

  // Ties can keep every node in the running. Where scores are known, ids settle them as they come.
  void KeepOnlyTheBest() {
    if constexpr (requires(Candidate each) { bound_.Read(each); }) {
      if (count_ < size_t{2} * search_.query.limit) return;
      const std::span<Candidate> kept(search_.scratch.candidates.data(), count_);
      count_ = search_.query.limit;
      std::ranges::nth_element(kept, kept.begin() + count_, RanksBefore{&search_.view},
                               [&](const Candidate& each) { return bound_.Read(each); });
    }
  }

  uint64_t CutoffWithout(uint64_t units) const { return needed_ > units ? needed_ - units : 0; }

  void Raise(Key threshold) {
    threshold_ = threshold;
    needed_ = bound_.Needed(threshold);
  }

  void Examine(std::span<const Hit> hits) {
    Candidate* const first = search_.scratch.candidates.data() + count_;
    Candidate* next = first;
    const graph::View::Rows rows = search_.view.incoming_rows();
    const Eligibility& eligibility = search_.eligibility;
    const Bound& bound = bound_;
    const Key threshold = threshold_;
    for (const Hit hit : hits) rows.Prefetch(hit.node);
    for (const Hit hit : hits) {
      const graph::NodeSet incoming = rows[hit.node];
      const Candidate each = {hit.node, hit.counter, incoming.size()};
      *next = each;
      const bool may_reach = bound.MayReach(each, threshold);
      const bool allowed = eligibility.Check(hit.node, incoming, kRowReasons) == 0;
      next += may_reach & allowed;
    }
    if (reasons_ != 0) {
      next = std::remove_if(first, next, [&](Candidate each) {
        return eligibility.Check(each.node, rows[each.node], reasons_) != 0;
      });
    }
    count_ += next - first;
    for (const Candidate& each : std::span(first, next)) {
      if (const Key floor = bound.Floor(each); floor > threshold) best_.Add(floor);
    }
    if (best_.value() > threshold) Raise(best_.value());
  }

  // Probes one hub after another, and keeps the hits that can still make it.
  std::span<Hit> AddSkipped(std::span<Hit> hits) const {
    uint64_t remaining = skipped_units_;
    for (const Via& hub : skipped_) {
      remaining -= hub.units;
      hits = KeepIf(hits, [members = hub.out.bitmap(), units = hub.units,
                           least = CutoffWithout(remaining)](Hit& hit) {
        hit.counter += units * members.Contains(hit.node);
        return hit.counter >= least;
      });
    }
    return hits;
  }

  const Search& search_;
  const Bound& bound_;
  const std::span<const Via> skipped_;
  const Reasons reasons_;
  uint64_t skipped_units_ = 0;
  Key threshold_;
  uint64_t needed_;
  Threshold<Key> best_;
  size_t count_ = 0;
};

}  // namespace mutuals::rank
