#include "core/rank/learned/neighborhood.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {
namespace {

constexpr size_t kListsAhead = 4;
// Adding to a counter, and reading it back.
constexpr uint64_t kPathWork = 2;

// A via this wide is most of the work and adds next to nothing, if narrower ones give enough paths.
constexpr uint64_t kWideVia = 2048;
constexpr uint64_t kEnoughPaths = 2000;

// The lists that are narrower than this power of two are walked. They have at most `budget` paths.
uint64_t WidthLimit(std::span<const Via> vias, uint64_t budget, uint64_t wide) {
  std::array<uint64_t, 33> paths_by_bits{};
  for (const Via& via : vias) paths_by_bits[std::bit_width(via.paths)] += via.paths;
  uint64_t limit = 1;
  for (uint64_t paths = 0; limit <= budget; limit *= 2) {
    if (limit >= wide && paths >= kEnoughPaths) break;
    paths += paths_by_bits[std::bit_width(limit)];
    if (paths > budget) break;
  }
  return limit;
}

uint64_t WidthLimit(const Search& search) {
  return WidthLimit(search.vias, Neighborhood::kMaxPaths, kWideVia);
}

uint32_t ShareOfEach(const Via& via, uint32_t choices) {
  return (uint32_t{1} << kWholeBits) / choices / via.degree;
}

}  // namespace

bool Neighborhood::Suits(const Search& search) {
  if (search.vias.size() > kMaxVias) return false;
  if (search.paths <= kMaxPaths) return true;
  const uint64_t width_limit = WidthLimit(search);
  int64_t balance = 0;
  for (const Via& via : search.vias) {
    const int64_t weight = ShareOfEach(via, 1);
    balance += via.paths < width_limit ? weight : -weight;
  }
  return balance >= 0;
}

Neighborhood::Neighborhood(const Search& search, std::span<const Via> groups, graph::Second now,
                           Memory& memory)
    : search_(search), memory_(memory), now_(now), has_groups_(!groups.empty()) {
  // All at once, because a walk that is interrupted cannot clean up.
  search.meter.Spend(search.following + std::min<uint64_t>(search.paths, kMaxPaths) * kPathWork);
  WalkVias();
  search.meter.CountPaths(paths_);
  if (has_groups_) WalkGroups(groups);
}

template <typename Visit>
void Neighborhood::ForViewerAndSources(Visit&& visit) const {
  if (IfPresent(search_.query.viewer)) visit(*search_.query.viewer);
  for (const Node seed : search_.query.seeds) {
    if (seed < kFirstAbsent) visit(seed);
  }
  search_.sources.ForEach(visit);
}

void Neighborhood::WalkVias() {
  const std::span<const Via> vias = search_.vias;
  const uint64_t width_limit = WidthLimit(search_);
  uint32_t total_share = 0;
  for (Via& via : search_.vias) {
    memory_.nodes[size_++] = via.node;
    via.units = ShareOfEach(via, search_.following);
    if (via.paths < width_limit) total_share += via.units;
  }
  const int count_bits = std::bit_width(vias.size() + 1);
  const int share_shift = std::max<int>(std::bit_width(total_share) + count_bits - 32, 0);
  path_sums_ = {memory_.path_sums.data(), count_bits, share_shift};

  uint32_t* const sums = search_.scratch.Counters<uint32_t>(search_.view.node_limit());
  // So that none is taken for a stranger.
  ForViewerAndSources([&](Node node) { sums[node] = 1; });
  Node* next = &memory_.nodes[size_];
  for (size_t i = 0; i < vias.size(); ++i) {
    if (i + kListsAhead < vias.size()) vias[i + kListsAhead].out.PrefetchMembers();
    if (vias[i].paths >= width_limit) {
      ++skipped_vias_;
      continue;
    }
    paths_ += vias[i].paths;
    const uint32_t path = vias[i].units >> share_shift << count_bits | 1;
    vias[i].out.ForEachRun([&next, sums, path](std::span<const Node> run) {
      Node* end = next;
      // Whether a node is new cannot be predicted, so nothing here branches on it.
#pragma GCC unroll 4
      for (const Node node : run) {
        const uint32_t sum = sums[node];
        sums[node] = sum + path;
        *end = node;
        end += sum == 0;
      }
      next = end;
    });
  }
  two_hop_end_ = size_ = next - memory_.nodes.data();
  for (uint32_t* sum = memory_.path_sums.data(); const Node node : nodes()) {
    *sum++ = std::exchange(sums[node], 0);
  }
  ForViewerAndSources([&](Node node) { sums[node] = 0; });
}

void Neighborhood::WalkGroups(std::span<const Via> groups) {
  const uint64_t width_limit = WidthLimit(groups, kMaxMembers, kMaxMembers);
  const auto walked = std::ranges::partition_point(
      groups, [&](const Via& group) { return group.paths < width_limit; });
  search_.meter.Spend(size_ + kMaxMembers * kPathWork);
  std::fill_n(memory_.group_shares.begin(), size_, 0);
  NodeIndex index(search_, nodes());
  const auto add = [&](Node node, uint32_t share) {
    if (index.positions()[node] == 0) {
      memory_.nodes[size_] = node;
      memory_.path_sums[size_] = memory_.group_shares[size_] = 0;
      ++size_;
      index.Extend();
    }
    memory_.group_shares[index.positions()[node] - 1] += share;
  };
  for (const Via& group : std::span(groups.begin(), walked)) {
    const uint32_t share = ShareOfEach(group, groups.size());
    group.out.ForEach([&](Node node) { add(node, share); });
  }

  // Of a group that is too large to walk, only the best known members are likely.
  if (walked == groups.end()) return;
  size_t steps = 0;
  search_.view.popularity().Walk([&](Node node, const graph::NodeSet& /*followers*/) {
    const graph::NodeSet own = search_.view.GroupsOf(node);
    search_.meter.Spend((1 + groups.end() - walked) * kLookupWork);
    for (const Via& group : std::span(walked, groups.end())) {
      if (own.Contains(group.node)) add(node, ShareOfEach(group, groups.size()) + 1);
    }
    return ++steps < kMaxPopular;
  });
}

}  // namespace mutuals::rank::learned
