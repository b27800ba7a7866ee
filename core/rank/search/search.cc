#include "core/rank/search/search.h"

#include <algorithm>

namespace mutuals::rank {
namespace {

Via* RoomAfter(size_t used, size_t more, std::vector<Via>& buffer) {
  if (buffer.size() < used + more) buffer.resize(used + more);
  return buffer.data() + used;
}

}  // namespace

Search::Search(const graph::View& graph_view, const Query& request, Scratch& memory,
               Meter& work_meter)
    : view(graph_view),
      query(request),
      scratch(memory.buffers()),
      meter(work_meter),
      eligibility(view, query),
      following(view.Out(*query.viewer).size()),
      min_mutuals(std::max(query.min_mutuals, 1U)) {
  meter.Expect(following * kLookupWork);
  size_t plain_count = 0;
  const MutualRule rule = eligibility.mutual_rule();
  const graph::View::Rows rows = view.outgoing_rows();
  const bool follows = view.kind() == graph::Kind::kFollows;
  view.Out(*query.viewer).ForEachRun([&](std::span<const Node> run) {
    meter.Spend(run.size() * kLookupWork);
    for (const Node node : run) {
      view.PrefetchOut(node);
      if (follows) view.PrefetchIn(node);
    }
    // Room is made run by run, since most of a hub's neighbours may lead nowhere.
    Via* next_plain = RoomAfter(plain_count, run.size(), scratch.vias);
    Via* next_hub = RoomAfter(hub_count, run.size(), scratch.hubs);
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
    plain_count = next_plain - scratch.vias.data();
    hub_count = next_hub - scratch.hubs.data();
  });

  const auto hub_vias = std::span(scratch.hubs).first(hub_count);
  std::ranges::sort(hub_vias, {}, [](const Via& via) { return via.out.size(); });
  std::ranges::copy(hub_vias, RoomAfter(plain_count, hub_count, scratch.vias));
  vias = {scratch.vias.data(), plain_count + hub_count};
}

}  // namespace mutuals::rank
