#include "core/rank/search.h"

#include <algorithm>

namespace mutuals::rank {

Search::Search(const graph::View& graph_view, const Query& request, Scratch& memory,
               Meter& work_meter)
    : view(graph_view),
      query(request),
      scratch(memory),
      meter(work_meter),
      exclusions(view, query),
      following(view.Out(*query.viewer).size()),
      min_mutuals(std::max(query.min_mutuals, 1U)) {
  meter.Expect(following * kLookupWork);
  // The upper half holds the hubs until the plain vias are all known.
  if (scratch.vias.size() < 2 * size_t{following}) scratch.vias.resize(2 * size_t{following});
  Via* const first_hub = scratch.vias.data() + following;
  Via* next_plain = scratch.vias.data();
  Via* next_hub = first_hub;

  const MutualRule rule(view, *query.viewer);
  const graph::View::Rows rows = view.outgoing_rows();
  const bool follows = view.kind() == graph::Kind::kFollows;
  view.Out(*query.viewer).ForEachRun([&](std::span<const Node> run) {
    meter.Spend(run.size() * kLookupWork);
    for (const Node node : run) {
      view.PrefetchOut(node);
      if (follows) view.PrefetchIn(node);
    }
    for (const Node node : run) {
      const graph::NodeSet out = rows[node];
      const uint32_t degree = follows ? view.Degree(node) : out.size();
      // A node whose only neighbour is the viewer leads nowhere.
      if (degree < 2 || out.empty() || !rule.Allows(node, follows ? view.In(node) : out)) continue;
      out.Prefetch();
      const bool hub = out.has_bitmap();
      Via& via = *(hub ? next_hub : next_plain);
      next_hub += hub;
      next_plain += !hub;
      via.out = out;
      via.node = node;
      via.degree = degree;
      via.units = 1;
      paths += out.size();
    }
  });

  hub_count = next_hub - first_hub;
  std::sort(first_hub, next_hub,
            [](const Via& a, const Via& b) { return a.out.size() < b.out.size(); });
  vias = {scratch.vias.data(), std::copy(first_hub, next_hub, next_plain)};
}

}  // namespace mutuals::rank
