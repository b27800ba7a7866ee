// Gives true scores to the candidates that were found by rounded sums, or to a given list.
//
// It is exact because every node that could be among the best was kept, and each is either scored
// with full weights or has a counter, an upper bound, below `limit` true scores.
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include <absl/cleanup/cleanup.h>

#include "core/rank/search/candidate_filter.h"
#include "core/rank/search/score_bounds.h"
#include "core/rank/search/top_k.h"
#include "core/rank/search/via_index.h"

namespace mutuals::rank {

// FillWeights must have been called.
template <typename Counter>
class Rescorer {
 public:
  explicit Rescorer(const Search& search)
      : search_(search), weights_(search.scratch.weights), top_(search.view, search.query.limit) {}

  std::vector<Suggestion> Run(const RoundedSumBound& bound, std::span<Candidate> candidates) && {
    // The true scores of the likeliest usually rule out all the others.
    const size_t leaders = std::min<size_t>(candidates.size(), search_.query.limit);
    std::ranges::nth_element(candidates, candidates.begin() + leaders, std::greater(),
                             &Candidate::counter);
    Score(candidates.first(leaders));
    const uint64_t needed = bound.CounterFor(top_.threshold());
    Score(KeepIf(candidates.subspan(leaders),
                 [&](Candidate each) { return each.counter >= needed; }));
    return std::move(top_).Take();
  }

  // Scores every one, by any formula. Their counters are not read.
  std::vector<Suggestion> RunAll(std::span<const Candidate> candidates) && {
    Score(candidates);
    return std::move(top_).Take();
  }

 private:
  struct Sum {
    WeightSum weight;
    uint32_t mutual_count = 0;
  };

  void Score(std::span<const Candidate> candidates) {
    if (candidates.empty()) return;
    uint64_t work = 0;
    for (size_t i = 0; i < candidates.size() && work <= search_.paths; ++i) {
      const graph::NodeSet followers = search_.view.In(candidates[i].node);
      followers.PrefetchMembers();
      work += ViaIndex<Counter>::WorkFor(search_, followers);
    }
    if (!Plan::Decide(search_.query.plan.rescore_by_list, work > search_.paths)) {
      return ScoreByCandidate(candidates);
    }
    constexpr size_t kMost = std::numeric_limits<Counter>::max();
    for (size_t start = 0; start < candidates.size(); start += kMost) {
      ScoreByList(candidates.subspan(start, std::min(kMost, candidates.size() - start)));
    }
  }

  void ScoreByCandidate(std::span<const Candidate> candidates) {
    const ViaIndex<Counter> index(search_);
    for (const Candidate& each : candidates) {
      Sum sum;
      index.ForEachMutual(search_.view.In(each.node),
                          [&, weights = weights_.data()](size_t position) {
                            sum.weight.Add(weights[position]);
                            sum.mutual_count += position != 0;
                          });
      Offer(each, sum);
    }
  }

  // Walks the vias' lists once more, which is cheaper when many candidates tie.
  void ScoreByList(std::span<const Candidate> candidates) {
    Counter* const indexes = search_.scratch.Counters<Counter>(search_.view.node_limit());
    std::vector<Sum> sums(candidates.size());
    for (size_t i = 0; i < candidates.size(); ++i) indexes[candidates[i].node] = i + 1;
    const absl::Cleanup unmark = [&] {
      for (const Candidate& each : candidates) indexes[each.node] = 0;
    };

    for (size_t v = 0; v < search_.vias.size(); ++v) {
      const graph::NodeSet& out = search_.vias[v].out;
      const auto add = [&](size_t i) {
        sums[i].weight.Add(weights_[v + 1]);
        ++sums[i].mutual_count;
      };
      const graph::Bitmap members = candidates.size() < out.size() ? out.bitmap() : graph::Bitmap();
      search_.meter.Spend(members ? candidates.size() : out.size());
      if (members) {
        for (size_t i = 0; i < candidates.size(); ++i) {
          if (members.Contains(candidates[i].node)) add(i);
        }
      } else {
        out.ForEach([&](Node node) {
          if (indexes[node] != 0) add(indexes[node] - 1);
        });
      }
    }
    for (size_t i = 0; i < candidates.size(); ++i) Offer(candidates[i], sums[i]);
  }

  void Offer(const Candidate& each, const Sum& sum) {
    if (sum.mutual_count < search_.min_mutuals) return;
    const Scorer scorer = search_.query.scorer;
    const double score =
        IsSum(scorer) ? sum.weight.score()
                      : ScoreOfCount(scorer, sum.mutual_count, search_.following, each.followers);
    top_.Offer({score, each.followers, each.node, sum.mutual_count});
  }

  const Search& search_;
  const std::vector<Weight>& weights_;
  TopK top_;
};

}  // namespace mutuals::rank
