#include "core/rank/search/search.h"

#include <algorithm>

#include "core/rank/id_resolver.h"

namespace mutuals::rank {
namespace {

Via* RoomAfter(size_t used, size_t more, std::vector<Via>& buffer) {
  if (buffer.size() < used + more) buffer.resize(used + more);
  return buffer.data() + used;
}

graph::NodeSet SourcesOf(const graph::View& view, const Query& query) {
  if (query.similar_to) return FollowersOf(view, *query.similar_to);
  return IfPresent(query.viewer) ? view.Out(*query.viewer) : graph::NodeSet();
}

}  // namespace

Search::Search(const graph::View& graph_view, const Query& request, Scratch& memory,
               Meter& work_meter)
    : view(graph_view),
      query(request),
      scratch(memory.buffers()),
      meter(work_meter),
      eligibility(view, query),
      sources(SourcesOf(view, query)),
      following(sources.size()),
      min_mutuals(std::max(query.RequiredMutuals(), 1U)) {
  meter.Expect(following * kLookupWork);
  size_t plain_count = 0;
  const MutualRule rule = eligibility.mutual_rule();
  const graph::View::Rows rows = view.outgoing_rows();
  const bool follows = view.kind() == graph::Kind::kFollows;
  // A seed is counted as it would be with an edge from the viewer.
  const auto add_vias = [&](std::span<const Node> run, bool seeds) {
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
      const bool gains_neighbor = seeds && !(query.viewer && out.Contains(*query.viewer));
      const uint32_t degree = (follows ? view.Degree(node) : out.size()) + gains_neighbor;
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
      via.paths = out.size() + (seeds && !follows);
      paths += via.paths;
    }
    plain_count = next_plain - scratch.vias.data();
    hub_count = next_hub - scratch.hubs.data();
  };
  sources.ForEachRun([&](std::span<const Node> run) { add_vias(run, false); });
  if (!query.seeds.empty()) {
    meter.Spend(query.seeds.size() * 8 * kLookupWork);
    std::vector<Node> seeds(query.seeds.begin(), query.seeds.end());
    std::erase_if(seeds, [&](Node seed) { return seed == query.viewer || sources.Contains(seed); });
    following += seeds.size();
    add_vias({seeds.begin(), std::ranges::lower_bound(seeds, kFirstAbsent)}, true);
  }

  const auto hub_vias = std::span(scratch.hubs).first(hub_count);
  std::ranges::sort(hub_vias, {}, [](const Via& via) { return via.out.size(); });
  std::ranges::copy(hub_vias, RoomAfter(plain_count, hub_count, scratch.vias));
  vias = {scratch.vias.data(), plain_count + hub_count};
}

std::vector<Via> Search::GroupsBySize() const {
  if (!IfPresent(query.viewer)) return {};
  const graph::NodeSet own = view.GroupsOf(*query.viewer);
  meter.Spend(own.size() * 4 * kLookupWork);
  std::vector<Via> groups;
  own.ForEach([&](Node group) {
    const graph::NodeSet members = view.MembersOf(group);
    if (members.size() > 1) groups.push_back({members, group, members.size(), 1, members.size()});
  });
  std::ranges::sort(groups, {}, &Via::degree);
  return groups;
}

}  // namespace mutuals::rank
