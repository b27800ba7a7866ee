// The searches that walk the graph's most followed nodes in order.
//
// For one viewer, preferential attachment depends only on the candidate's followers. So the order
// of popularity is the order of the answer, ties included, and the first `limit` candidates met in
// it are exactly the best. A walk that meets too few gives up and leaves the answer to an
// accumulator.
#pragma once

#include <optional>
#include <vector>

#include "core/rank/search/score_accumulator.h"
#include "core/rank/search/search.h"
#include "core/rank/search/via_index.h"

namespace mutuals::rank {

// `count_mutuals(node, followers)` returns zero for a node that is not eligible, and adds to the
// meter's work. The walk gives up when that has grown by `budget`.
template <typename CountMutuals>
std::optional<std::vector<Suggestion>> WalkPopular(const Search& search, uint64_t budget,
                                                   CountMutuals&& count_mutuals) {
  const uint64_t work_limit = search.meter.work() + budget;
  std::vector<Suggestion> found;
  found.reserve(std::min(search.query.limit, search.view.node_limit()));
  search.view.popularity().Walk([&](Node node, const graph::NodeSet& followers) {
    const uint32_t mutuals = count_mutuals(node, followers);
    if (mutuals >= search.min_mutuals) {
      found.push_back({PreferentialAttachment(search.following, followers.size()), followers.size(),
                       node, mutuals});
    }
    return found.size() < search.query.limit && search.meter.work() < work_limit;
  });
  if (found.size() < search.query.limit) return std::nullopt;
  return found;
}

inline uint64_t WalkBudget(Plan::Choice choice, uint64_t by_cost) {
  return choice == Plan::kByCost ? by_cost : choice == Plan::kAlways ? ~uint32_t{0} : 0;
}

// Reads no via's list at all. It wins where the most followed nodes are two hops from nearly
// everyone, and is given half of what an accumulator would cost to find out.
template <typename Counter>
std::optional<std::vector<Suggestion>> ProbePopular(const Search& search) {
  const uint64_t budget = WalkBudget(search.query.plan.probe_popular, search.paths / 2);
  if (budget < search.query.limit * (kLookupWork + 2 * search.vias.size())) return std::nullopt;
  const ViaIndex<Counter> index(search);
  return WalkPopular(search, budget, [&](Node node, const graph::NodeSet& followers) {
    uint32_t mutuals = 0;
    search.meter.Spend(kLookupWork);
    if (search.eligibility.Check(node, followers) != 0) return mutuals;
    index.ForEachMutual(followers, [&](size_t position) { mutuals += position != 0; });
    return mutuals;
  });
}

// Reads a full accumulator of counts, which spares looking up the followers of every node in it.
template <typename Counter>
std::optional<std::vector<Suggestion>> LookUpPopular(const Search& search,
                                                     ScoreAccumulator<Counter>& accumulator) {
  const uint64_t budget = WalkBudget(search.query.plan.walk_popular, search.paths);
  return WalkPopular(search, budget, [&](Node node, const graph::NodeSet& followers) {
    search.meter.Spend(4);
    const Reasons rest = kRowReasons | search.eligibility.unlisted_reasons();
    const uint32_t mutuals = accumulator[node];
    return mutuals == 0 || search.eligibility.Check(node, followers, rest) != 0 ? 0 : mutuals;
  });
}

}  // namespace mutuals::rank
