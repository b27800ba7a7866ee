#include "core/rank/learned/neighborhood.h"

#include <algorithm>
#include <bit>

#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {
namespace {

constexpr size_t kListsAhead = 4;
// Finding an index and adding to it.
constexpr uint64_t kPathWork = 2;

// A via this wide is most of the work and adds next to nothing, if narrower ones give enough paths.
constexpr uint64_t kWideVia = 4096;
constexpr uint64_t kEnoughPaths = 1000;

// The vias that are narrower than this power of two are walked.
uint64_t WidthLimit(const Search& search) {
  if (search.paths < kWideVia) return kWideVia;
  std::array<uint64_t, 33> paths_by_bits{};
  for (const Via& via : search.vias) paths_by_bits[std::bit_width(via.paths)] += via.paths;
  uint64_t limit = 1;
  for (uint64_t paths = 0; limit <= Neighborhood::kMaxPaths; limit *= 2) {
    if (limit >= kWideVia && paths >= kEnoughPaths) break;
    paths += paths_by_bits[std::bit_width(limit)];
    if (paths > Neighborhood::kMaxPaths) break;
  }
  return limit;
}

}  // namespace

bool Neighborhood::Suits(const Search& search) {
  if (search.vias.size() > kMaxVias) return false;
  if (search.paths <= kMaxPaths) return true;
  const uint64_t width_limit = WidthLimit(search);
  int64_t balance = 0;
  for (const Via& via : search.vias) {
    const int64_t weight = (uint32_t{1} << kWholeBits) / via.degree;
    balance += via.paths < width_limit ? weight : -weight;
  }
  return balance >= 0;
}

Neighborhood::Neighborhood(const Search& search, Memory& memory)
    : search_(search),
      memory_(memory),
      indexes_(search.scratch.Counters<Index>(search.view.node_limit())) {
  // All at once, because a constructor that is interrupted cannot clean up.
  search.meter.Spend(search.following + std::min<uint64_t>(search.paths, kMaxPaths) * kPathWork);
  SetViewerIndex(kViewer);
  for (const Via& via : search.vias) {
    memory.nodes[end_] = via.node;
    indexes_[via.node] = end_++;
  }
  const uint64_t width_limit = WidthLimit(search);
  for (size_t i = 0; i < search.vias.size(); ++i) {
    if (i + kListsAhead < search.vias.size()) search.vias[i + kListsAhead].out.PrefetchMembers();
    if (search.vias[i].paths < width_limit) Walk(search.vias[i]);
  }
  search.meter.CountPaths(paths_);
}

Neighborhood::~Neighborhood() {
  SetViewerIndex(kUnreached);
  for (size_t index = second_hop_begin(); index < end_; ++index)
    indexes_[memory_.nodes[index]] = kUnreached;
  std::fill_n(memory_.path_sums.begin(), end_, PathSums{});
}

void Neighborhood::SetViewerIndex(Index index) {
  const auto set = [&](std::optional<Node> node) {
    if (IfPresent(node)) indexes_[*node] = index;
  };
  set(search_.query.viewer);
  std::ranges::for_each(search_.query.seeds, set);
  search_.sources.ForEach([&](Node node) { indexes_[node] = index; });
}

void Neighborhood::Walk(const Via& via) {
  const uint64_t share = (uint32_t{1} << kWholeBits) / search_.following / via.degree;
  const uint64_t path = uint64_t{1} << 32 | share;
  paths_ += via.paths;
  via.out.ForEachRun([&](std::span<const Node> run) {
    Index* const indexes = indexes_;
    Memory& memory = memory_;
    uint32_t end = end_;
    // Whether a node is new cannot be predicted, so nothing here branches on it.
    for (const Node node : run) {
      const uint32_t known = indexes[node];
      const uint32_t is_new = known == kUnreached;
      const uint32_t index = known | (end & -is_new);
      memory.nodes[end] = node;
      end += is_new;
      indexes[node] = index;
      memory.path_sums[index].packed += path;
    }
    end_ = end;
  });
}

}  // namespace mutuals::rank::learned
