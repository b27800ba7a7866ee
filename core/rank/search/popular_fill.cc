#include "core/rank/search/popular_fill.h"

#include <algorithm>

#include "core/rank/eligibility.h"

namespace mutuals::rank {

void FillWithPopular(const graph::View& view, const Query& query, Meter& meter,
                     std::vector<Suggestion>& page) {
  const Eligibility eligibility(view, query);
  std::vector<Node> ranked(page.size());
  std::ranges::transform(page, ranked.begin(), &Suggestion::node);
  std::ranges::sort(ranked);

  const auto fill_from = [&](const graph::Popularity& popularity) {
    page.resize(ranked.size());
    popularity.Walk([&](Node node, const graph::NodeSet& followers) {
      meter.Spend(kLookupWork);
      if (eligibility.Check(node, followers) == 0 && !std::ranges::binary_search(ranked, node)) {
        page.push_back({0, followers.size(), node, 0});
      }
      return page.size() < query.limit;
    });
  };
  fill_from(view.popularity());
  if (page.size() == query.limit || view.popularity().complete()) return;

  // This viewer has excluded nearly all of the nodes that are kept in order.
  meter.Spend(uint64_t{view.node_limit()} * 4);
  fill_from(view.ScanPopularity(query.limit + eligibility.most_ineligible()));
}

}  // namespace mutuals::rank
