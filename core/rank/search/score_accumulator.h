// One counter for each node, to which each path from the viewer adds its via's units.
//
// It is exact because the units of all vias together fit in a counter, and a list holds a node at
// most once. It is fast because the counters are as narrow as that allows, so that they stay in
// cache, and because a path costs a single add: there is no list of touched nodes to keep. They are
// found afterwards by walking the same lists again or, if those are long, by a vector sweep.
//
// The destructor leaves the scratch counters zero, however the search ends.
#pragma once

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "core/rank/search/kernels.h"
#include "core/rank/search/search.h"

namespace mutuals::rank {

template <typename Counter>
class ScoreAccumulator {
 public:
  explicit ScoreAccumulator(const Search& search)
      : search_(search),
        counters_(search.scratch.Counters<Counter>(search.view.node_limit())),
        size_((search.view.node_limit() + kCounterBlock - 1) / kCounterBlock * kCounterBlock) {}
  ScoreAccumulator(const ScoreAccumulator&) = delete;
  ScoreAccumulator& operator=(const ScoreAccumulator&) = delete;

  ~ScoreAccumulator() {
    if (added_ == 0) return;
    if (ShouldSweep()) {
      std::fill_n(counters_, size_, 0);
    } else {
      for (const Via& via : added()) via.out.ForEach([this](Node node) { counters_[node] = 0; });
    }
  }

  Counter& operator[](Node node) { return counters_[node]; }

  // The vias counted so far, which are always the first ones.
  std::span<const Via> added() const { return search_.vias.first(added_); }

  // What adding `via` costs. A bitmap takes one instruction for each cache line of counters.
  uint64_t WorkToAdd(const Via& via) const { return AddsBitmap(via) ? lines() : via.out.size(); }

  // Counts the paths through the first `count` vias, then strikes out the nodes that Eligibility
  // lists.
  void AddUpTo(size_t count) {
    const auto vias = search_.vias.first(count).subspan(added_);
    uint64_t work = 0;
    uint64_t paths = 0;
    for (const Via& via : vias) {
      work += WorkToAdd(via);
      paths += via.out.size();
    }
    search_.meter.Expect(work);
    search_.meter.CountPaths(paths);
    paths_ += paths;

    for (size_t i = 0; added_ < count && !AddsBitmap(vias[i]); ++i) {
      if (i + kListsAhead < vias.size()) vias[i + kListsAhead].out.PrefetchMembers();
      ++added_;
      AddList(vias[i]);
    }
    AddBitmaps(search_.vias.first(count).subspan(std::exchange(added_, count)));
    search_.meter.Spend(search_.eligibility.listed_count());
    search_.eligibility.ForEachListed([this](Node node) { counters_[node] = 0; });
  }

  // Empties the accumulator. Passes each node whose counter reaches `cutoff` to `consume`, in
  // batches; that returns the cutoff from then on. Cutoffs are at least 1.
  template <typename Consume>
  void Drain(uint64_t cutoff, Consume&& consume) {
    if (ShouldSweep()) {
      DrainBySweep(cutoff, consume);
    } else {
      DrainByLists(cutoff, consume);
    }
    added_ = 0;
  }

 private:
  static constexpr size_t kListsAhead = 4;
  // Hits are passed on once there are this many, so that the cutoff rises early.
  static constexpr size_t kBatch = 32;

  uint64_t lines() const { return size_ * sizeof(Counter) / 64; }

  bool AddsBitmap(const Via& via) const {
    return &via >= search_.hubs().data() &&
           Plan::Decide(search_.query.plan.add_bitmaps, via.out.size() >= lines());
  }

  // Sweeping a line costs about as much as walking two paths.
  bool ShouldSweep() const { return Plan::Decide(search_.query.plan.sweep, paths_ >= 2 * lines()); }

  void AddList(const Via& via) {
    via.out.ForEachRun([&](std::span<const Node> run) {
      search_.meter.Spend(run.size());
      Counter* const counters = counters_;
      const auto units = static_cast<Counter>(via.units);
#pragma GCC unroll 4
      for (const Node node : run) counters[node] += units;
    });
  }

  void AddBitmaps(std::span<const Via> hubs) {
    constexpr size_t kPage = graph::BitmapPage::kNodes;
    for (size_t start = 0; !hubs.empty() && start < size_; start += kPage) {
      const size_t size = std::min(kPage, size_ - start);
      search_.meter.Spend(hubs.size() * size * sizeof(Counter) / 64);
      AddBitmapPages(hubs, start / kPage, counters_ + start, size);
    }
  }

  template <typename Consume>
  void DrainBySweep(uint64_t cutoff, Consume& consume) {
    std::array<Hit, kBatch + kCounterBlock> hits;
    for (size_t position = 0; position < size_;) {
      const auto capped = std::min<uint64_t>(cutoff, std::numeric_limits<Counter>::max());
      const size_t start = position;
      const size_t count = Sweep<Counter>(counters_, position, size_, capped, kBatch, hits.data());
      search_.meter.Spend((position - start) * sizeof(Counter) / 32);
      cutoff = consume(std::span(hits.data(), count));
    }
  }

  template <typename Consume>
  void DrainByLists(uint64_t cutoff, Consume& consume) {
    std::array<Hit, kBatch + graph::kMaxRunSize> hits;
    size_t count = 0;
    for (const Via& via : added()) {
      via.out.ForEachRun([&](std::span<const Node> run) {
        search_.meter.Spend(run.size());
        Counter* const counters = counters_;
        const uint64_t threshold = cutoff;
        Hit* next = hits.data() + count;
#pragma GCC unroll 2
        for (const Node node : run) {
          const Counter counter = std::exchange(counters[node], 0);
          *next = {node, counter};
          next += counter >= threshold;
        }
        count = next - hits.data();
        if (count >= kBatch) cutoff = consume(std::span(hits.data(), std::exchange(count, 0)));
      });
    }
    consume(std::span(hits.data(), count));
  }

  const Search& search_;
  Counter* const counters_;
  const size_t size_;
  size_t added_ = 0;
  uint64_t paths_ = 0;
};

}  // namespace mutuals::rank
