#include "core/rank/search.h"

#include <algorithm>

namespace mutuals::rank {
namespace {

// About as many cache misses as a core keeps in flight.
constexpr size_t kRowsAhead = 32;

}  // namespace

Search::Search(const graph::View& graph_view, const Query& request, Scratch& memory,
               Meter& work_meter)
    : view(graph_view),
      query(request),
      scratch(memory),
      meter(work_meter),
      exclusions(view, query),
      following(view.Out(*query.viewer).size()),
      min_mutuals(std::max(query.min_mutuals, 1U)) {
  const MutualRule rule(view, *query.viewer);
  const bool follows = view.kind() == graph::Kind::kFollows;
  // A friend whose only friend is the viewer leads nowhere.
  const uint32_t dead_end_size = follows ? 0 : 1;
  const auto prefetch = [&](Node node) {
    view.PrefetchOut(node);
    if (follows) view.PrefetchIn(node);
  };

  std::vector<Via>& found = scratch.vias;
  found.clear();
  meter.Expect(following * kLookupWork);
  view.Out(*query.viewer).ForEachRun([&](std::span<const Node> run) {
    meter.Spend(run.size() * kLookupWork);
    for (const Node node : run.first(std::min(run.size(), kRowsAhead))) prefetch(node);
    for (size_t i = 0; i < run.size(); ++i) {
      if (i + kRowsAhead < run.size()) prefetch(run[i + kRowsAhead]);
      const Node node = run[i];
      const graph::NodeSet out = view.Out(node);
      if (out.size() <= dead_end_size || !rule.Allows(node, follows ? view.In(node) : out))
        continue;
      out.Prefetch();
      found.push_back({out, node, follows ? view.Degree(node) : out.size(), 1});
      paths += out.size();
    }
  });

  vias = found;
  hub_count = std::ranges::partition(vias, [](const Via& via) { return !via.out.bitmap(); }).size();
  std::ranges::sort(hubs(), {}, [](const Via& via) { return via.out.size(); });
}

}  // namespace mutuals::rank
