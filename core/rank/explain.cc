#include "core/rank/explain.h"

#include <algorithm>

#include "core/rank/id_resolver.h"
#include "core/rank/pair.h"
#include "core/rank/search/via_index.h"
#include "core/rank/suggest.h"

namespace mutuals::rank {
namespace {

Reasons ReasonsAgainst(const graph::View& view, const Query& query, Node target, Scratch& scratch,
                       Meter& meter) {
  const Search search(view, query, scratch, meter);
  const graph::NodeSet followers = FollowersOf(view, target);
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
  if (mutuals > 0 || query.FillsWithGiven()) return reasons;
  const bool offered_by_group =
      query.FillsFromGroups() && IfPresent(query.viewer) && IfPresent(target) &&
      !FindSharedGroups(view, *query.viewer, target, scratch, meter).empty();
  return offered_by_group ? reasons : reasons | kNotACandidate;
}

}  // namespace

Explanation Explain(const graph::View& view, const Query& query, Node target, Scratch& scratch,
                    Meter& meter) {
  const Reasons reasons = ReasonsAgainst(view, query, target, scratch, meter);
  if (reasons != 0) return {reasons};
  const std::vector<Suggestion> page = Suggest(view, query, scratch, meter);
  const auto found = std::ranges::find(page, target, &Suggestion::node);
  if (found == page.end()) return {};
  return {.rank = static_cast<uint32_t>(found - page.begin() + 1), .suggestion = *found};
}

}  // namespace mutuals::rank
