// Gives the survivors of a rounded tally their true sums.
//
// It is exact because every node that could be among the best survived, and each is either scored
// with full weights or has a counter, an upper bound, below `limit` true scores.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "core/rank/gauges.h"
#include "core/rank/top_k.h"
#include "core/rank/via_index.h"

namespace mutuals::rank {

template <typename Counter>
class Rescorer {
 public:
  explicit Rescorer(const Search& search)
      : search_(search), weights_(search.scratch.weights), top_(search.view, search.query.limit) {}

  // Survivors below `needed` are already ruled out.
  std::vector<Suggestion> Run(const RoundedGauge& gauge, uint64_t needed) && {
    std::span<Hit> survivors = AtLeast(search_.scratch.survivors, needed);
    // The true scores of the likeliest usually rule out all the others.
    const size_t leaders = std::min<size_t>(survivors.size(), search_.query.limit);
    std::ranges::nth_element(survivors, survivors.begin() + leaders, std::greater(), &Hit::counter);
    Score(survivors.first(leaders));
    Score(AtLeast(survivors.subspan(leaders), gauge.Needed(top_.threshold())));
    return std::move(top_).Take();
  }

 private:
  struct Sum {
    WeightSum weight;
    uint32_t mutual_count = 0;
  };

  static std::span<Hit> AtLeast(std::span<Hit> hits, uint64_t needed) {
    size_t kept = 0;
    for (const Hit hit : hits) {
      hits[kept] = hit;
      kept += hit.counter >= needed;
    }
    return hits.first(kept);
  }

  void Score(std::span<const Hit> hits) {
    if (hits.empty()) return;
    uint64_t work = 0;
    for (size_t i = 0; i < hits.size() && work <= search_.paths; ++i) {
      const graph::NodeSet followers = search_.view.In(hits[i].node);
      followers.PrefetchMembers();
      work += ViaIndex<Counter>::WorkFor(search_, followers);
    }
    if (!Plan::Decide(search_.query.plan.rescore_by_list, work > search_.paths)) {
      return ScoreByCandidate(hits);
    }
    constexpr size_t kMost = std::numeric_limits<Counter>::max();
    for (size_t start = 0; start < hits.size(); start += kMost) {
      ScoreByList(hits.subspan(start, std::min(kMost, hits.size() - start)));
    }
  }

  void ScoreByCandidate(std::span<const Hit> hits) {
    const ViaIndex<Counter> index(search_);
    for (const Hit hit : hits) {
      Sum sum;
      index.ForEachMutual(search_.view.In(hit.node), [&, weights = weights_.data()](size_t place) {
        sum.weight.Add(weights[place]);
        sum.mutual_count += place != 0;
      });
      Offer(hit.node, sum);
    }
  }

  // Walks the vias' lists once more, which is cheaper when many candidates tie.
  void ScoreByList(std::span<const Hit> hits) {
    Counter* const places = search_.scratch.Counters<Counter>(search_.view.node_limit());
    std::vector<Sum> sums(hits.size());
    for (size_t i = 0; i < hits.size(); ++i) places[hits[i].node] = i + 1;
    const absl::Cleanup unmark = [&] {
      for (const Hit hit : hits) places[hit.node] = 0;
    };

    for (size_t v = 0; v < search_.vias.size(); ++v) {
      const graph::NodeSet& out = search_.vias[v].out;
      const auto add = [&](size_t i) {
        sums[i].weight.Add(weights_[v + 1]);
        ++sums[i].mutual_count;
      };
      const graph::Bitmap members = hits.size() < out.size() ? out.bitmap() : graph::Bitmap();
      search_.meter.Spend(members ? hits.size() : out.size());
      if (members) {
        for (size_t i = 0; i < hits.size(); ++i) {
          if (members.Contains(hits[i].node)) add(i);
        }
      } else {
        out.ForEach([&](Node node) {
          if (places[node] != 0) add(places[node] - 1);
        });
      }
    }
    for (size_t i = 0; i < hits.size(); ++i) Offer(hits[i].node, sums[i]);
  }

  void Offer(Node node, const Sum& sum) {
    if (sum.mutual_count < search_.min_mutuals) return;
    top_.Offer({sum.weight.score(), search_.view.In(node).size(), node, sum.mutual_count});
  }

  const Search& search_;
  const std::vector<Weight>& weights_;
  TopK top_;
};

}  // namespace mutuals::rank
