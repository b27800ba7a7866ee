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
#include "core/rank/sieve.h"
#include "core/rank/top_k.h"
#include "core/rank/via_index.h"

namespace mutuals::rank {

template <typename Counter>
class Rescorer {
 public:
  explicit Rescorer(const Search& search)
      : search_(search), weights_(search.scratch.weights), top_(search.view, search.query.limit) {}

  std::vector<Suggestion> Run(const RoundedGauge& gauge, std::span<Survivor> survivors) && {
    // The true scores of the likeliest usually rule out all the others.
    const size_t leaders = std::min<size_t>(survivors.size(), search_.query.limit);
    std::ranges::nth_element(survivors, survivors.begin() + leaders, std::greater(),
                             &Survivor::counter);
    Score(survivors.first(leaders));
    const uint64_t needed = gauge.CounterFor(top_.threshold());
    Score(
        Filter(survivors.subspan(leaders), [&](Survivor each) { return each.counter >= needed; }));
    return std::move(top_).Take();
  }

 private:
  struct Sum {
    WeightSum weight;
    uint32_t mutual_count = 0;
  };

  void Score(std::span<const Survivor> survivors) {
    if (survivors.empty()) return;
    uint64_t work = 0;
    for (size_t i = 0; i < survivors.size() && work <= search_.paths; ++i) {
      const graph::NodeSet followers = search_.view.In(survivors[i].node);
      followers.PrefetchMembers();
      work += ViaIndex<Counter>::WorkFor(search_, followers);
    }
    if (!Plan::Decide(search_.query.plan.rescore_by_list, work > search_.paths)) {
      return ScoreByCandidate(survivors);
    }
    constexpr size_t kMost = std::numeric_limits<Counter>::max();
    for (size_t start = 0; start < survivors.size(); start += kMost) {
      ScoreByList(survivors.subspan(start, std::min(kMost, survivors.size() - start)));
    }
  }

  void ScoreByCandidate(std::span<const Survivor> survivors) {
    const ViaIndex<Counter> index(search_);
    for (const Survivor& each : survivors) {
      Sum sum;
      index.ForEachMutual(search_.view.In(each.node), [&, weights = weights_.data()](size_t place) {
        sum.weight.Add(weights[place]);
        sum.mutual_count += place != 0;
      });
      Offer(each, sum);
    }
  }

  // Walks the vias' lists once more, which is cheaper when many candidates tie.
  void ScoreByList(std::span<const Survivor> survivors) {
    Counter* const places = search_.scratch.Counters<Counter>(search_.view.node_limit());
    std::vector<Sum> sums(survivors.size());
    for (size_t i = 0; i < survivors.size(); ++i) places[survivors[i].node] = i + 1;
    const absl::Cleanup unmark = [&] {
      for (const Survivor& each : survivors) places[each.node] = 0;
    };

    for (size_t v = 0; v < search_.vias.size(); ++v) {
      const graph::NodeSet& out = search_.vias[v].out;
      const auto add = [&](size_t i) {
        sums[i].weight.Add(weights_[v + 1]);
        ++sums[i].mutual_count;
      };
      const graph::Bitmap members = survivors.size() < out.size() ? out.bitmap() : graph::Bitmap();
      search_.meter.Spend(members ? survivors.size() : out.size());
      if (members) {
        for (size_t i = 0; i < survivors.size(); ++i) {
          if (members.Contains(survivors[i].node)) add(i);
        }
      } else {
        out.ForEach([&](Node node) {
          if (places[node] != 0) add(places[node] - 1);
        });
      }
    }
    for (size_t i = 0; i < survivors.size(); ++i) Offer(survivors[i], sums[i]);
  }

  void Offer(const Survivor& each, const Sum& sum) {
    if (sum.mutual_count < search_.min_mutuals) return;
    top_.Offer({sum.weight.score(), each.followers, each.node, sum.mutual_count});
  }

  const Search& search_;
  const std::vector<Weight>& weights_;
  TopK top_;
};

}  // namespace mutuals::rank
