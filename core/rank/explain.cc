#include "core/rank/explain.h"

#include <algorithm>

#include "core/rank/id_resolver.h"
#include "core/rank/search/via_index.h"
#include "core/rank/suggest.h"

namespace mutuals::rank {
namespace {

Reasons ReasonsAgainst(const Search& search, Node target) {
  const Query& query = search.query;
  const graph::NodeSet followers = FollowersOf(search.view, target);
  Reasons reasons = search.eligibility.Check(target, followers);
  // The search begins at these, so they have no mutuals to speak of.
  if (target == query.viewer || target == query.similar_to) return reasons;
  const bool followed = !followers.empty() || std::ranges::binary_search(query.seeds, target);
  if (query.fill_with_popular && followed) return reasons;

  uint32_t mutuals = 0;
  if ((reasons & kBlocked) == 0) {
    ViaIndex<uint32_t>(search).ForEachMutual(followers, [&](size_t via) { mutuals += via != 0; });
  }
  if (mutuals < query.RequiredMutuals()) reasons |= kTooFewMutuals;
  if (mutuals == 0 && !query.FillsWithGiven()) reasons |= kNotACandidate;
  return reasons;
}

}  // namespace

Explanation Explain(const graph::View& view, const Query& query, Node target, Scratch& scratch,
                    Meter& meter) {
  const Reasons reasons = ReasonsAgainst(Search(view, query, scratch, meter), target);
  if (reasons != 0) return {reasons};
  const std::vector<Suggestion> page = Suggest(view, query, scratch, meter);
  const auto found = std::ranges::find(page, target, &Suggestion::node);
  if (found == page.end()) return {};
  return {.rank = static_cast<uint32_t>(found - page.begin() + 1), .suggestion = *found};
}

}  // namespace mutuals::rank
