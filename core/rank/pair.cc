#include "core/rank/pair.h"

#include <algorithm>
#include <utility>

#include "core/rank/eligibility.h"
#include "core/rank/search/buffers.h"

namespace mutuals::rank {
namespace {

// What it costs to search a set that has no bitmap.
constexpr uint64_t kSearchWork = 64;

// The members of both, with degrees yet to be filled in.
std::vector<Mutual> Intersect(graph::NodeSet small, graph::NodeSet large, Node node_limit,
                              Scratch& scratch, Meter& meter) {
  if (small.size() > large.size()) std::swap(small, large);
  const graph::Bitmap bitmap = large.bitmap();
  const uint64_t probing = small.size() * (bitmap ? 2 : kSearchWork);
  const uint64_t marking = 2 * uint64_t{small.size()} + large.size();
  meter.Spend(kLookupWork + std::min(probing, marking));

  std::vector<Mutual> common(small.size() + 1);
  size_t count = 0;
  const auto keep_if = [&](Node node, bool shared) {
    common[count].node = node;
    count += shared;
  };
  if (bitmap) {
    small.ForEach([&](Node node) { keep_if(node, bitmap.Contains(node)); });
  } else if (probing < marking) {
    small.ForEach([&](Node node) { keep_if(node, large.Contains(node)); });
  } else {
    auto* const marks = scratch.buffers().Counters<uint8_t>(node_limit);
    small.ForEach([&](Node node) { marks[node] = 1; });
    large.ForEach([&](Node node) { keep_if(node, marks[node] != 0); });
    small.ForEach([&](Node node) { marks[node] = 0; });
  }
  common.resize(count);
  return common;
}

}  // namespace

std::vector<Mutual> FindMutuals(const graph::View& view, Node viewer, Node other, Scratch& scratch,
                                Meter& meter) {
  const MutualRule rule(view, viewer);
  if (rule.HasBlockWith(other)) return {};
  std::vector<Mutual> mutuals =
      Intersect(view.Out(viewer), view.In(other), view.node_limit(), scratch, meter);
  meter.Spend(mutuals.size() * kLookupWork);
  for (Mutual& mutual : mutuals) mutual.degree = view.Degree(mutual.node);
  std::erase_if(mutuals, [&](Mutual each) { return !rule.Allows(each.node, view.In(each.node)); });
  return mutuals;
}

std::vector<Mutual> FindSharedGroups(const graph::View& view, Node viewer, Node other,
                                     Scratch& scratch, Meter& meter) {
  const graph::NodeSet own = view.GroupsOf(viewer);
  if (own.empty()) return {};
  std::vector<Mutual> groups =
      Intersect(own, view.GroupsOf(other), view.node_limit(), scratch, meter);
  meter.Spend(groups.size() * kLookupWork);
  for (Mutual& group : groups) group.degree = view.MembersOf(group.node).size();
  return groups;
}

void KeepMostTelling(const graph::View& view, size_t count, std::vector<Mutual>& mutuals) {
  count = std::min(count, mutuals.size());
  std::ranges::partial_sort(mutuals, mutuals.begin() + count, [&](Mutual a, Mutual b) {
    return a.degree != b.degree ? a.degree < b.degree : view.Id(a.node) < view.Id(b.node);
  });
  mutuals.resize(count);
}

PairScores ScorePair(const graph::View& view, std::optional<Node> viewer, std::optional<Node> other,
                     Scratch& scratch, Meter& meter) {
  const uint32_t following = viewer ? view.Out(*viewer).size() : 0;
  const uint32_t followers = other ? view.In(*other).size() : 0;
  if (!viewer || !other) return {.total_neighbors = TotalNeighbors(0, following, followers)};

  const std::vector<Mutual> mutuals = FindMutuals(view, *viewer, *other, scratch, meter);
  WeightSum resource_allocation;
  WeightSum adamic_adar;
  for (const Mutual mutual : mutuals) {
    resource_allocation.Add(WeightOf(Scorer::kResourceAllocation, mutual.degree));
    adamic_adar.Add(WeightOf(Scorer::kAdamicAdar, mutual.degree));
  }
  const auto count = static_cast<uint32_t>(mutuals.size());
  return {.common_neighbors = count,
          .jaccard = Jaccard(count, following, followers),
          .resource_allocation = resource_allocation.score(),
          .adamic_adar = adamic_adar.score(),
          .preferential_attachment = PreferentialAttachment(following, followers),
          .total_neighbors = TotalNeighbors(count, following, followers),
          .connected = view.Out(*viewer).Contains(*other)};
}

}  // namespace mutuals::rank
