// The nodes within two steps of a viewer, by way of its friends or its groups. Each gets a small
// number, its index, so that all that is known of them lies in compact arrays however large the
// graph. The vias come first, in their order. The rest are strangers, in no meaningful order.
//
// A walk reads a bounded number of paths. It leaves out the widest vias and the largest groups,
// which say the least.
#pragma once

#include <array>
#include <span>

#include "core/rank/learned/kernels.h"
#include "core/rank/search/search.h"

namespace mutuals::rank::learned {

using Index = uint16_t;

// About as many cache misses as a core keeps in flight.
inline constexpr size_t kRowsAhead = 24;

// While it lives, the scratch counters hold one more than the position of each of `nodes`.
class NodeIndex {
 public:
  NodeIndex(const Search& search, std::span<const Node> nodes)
      : positions_(search.scratch.Counters<Index>(search.view.node_limit())), nodes_(nodes) {
    for (Index position = 0; const Node node : nodes) positions_[node] = ++position;
  }
  NodeIndex(const NodeIndex&) = delete;
  NodeIndex& operator=(const NodeIndex&) = delete;
  ~NodeIndex() {
    for (const Node node : nodes_) positions_[node] = 0;
  }

  const Index* positions() const { return positions_; }

  // The array behind `nodes` has been given one more.
  void Extend() {
    nodes_ = {nodes_.data(), nodes_.size() + 1};
    positions_[nodes_.back()] = nodes_.size();
  }

 private:
  Index* const positions_;
  std::span<const Node> nodes_;
};

// What the paths that end at each node add up to, by index. It is small enough for a loop to keep
// in registers.
struct PathSums {
  // For a via it is one more than their number.
  uint32_t count(size_t index) const { return packed[index] & ((1U << count_bits) - 1); }
  // The chance that a random walk from the viewer ends there, in units of 2^-kWholeBits.
  uint32_t share(size_t index) const { return packed[index] >> count_bits << share_shift; }

  // Each has the count in its low bits, and above them as much of the share as fits.
  const uint32_t* packed;
  int count_bits;
  int share_shift;
};

class Neighborhood {
 public:
  // Together these keep an index within 16 bits.
  static constexpr size_t kMaxVias = 16'000;
  static constexpr size_t kMaxPaths = 32'768;
  static constexpr size_t kMaxMembers = 8192;
  static constexpr size_t kMaxPopular = 256;
  static constexpr size_t kMaxNodes = kMaxVias + kMaxPaths + kMaxMembers + kMaxPopular + 1;

  // By index.
  struct Memory {
    std::array<Node, kMaxNodes> nodes;
    std::array<uint32_t, kMaxNodes + kBlock> path_sums;
    std::array<uint32_t, kMaxNodes> group_shares;
  };

  // Whether a walk would be representative of the viewer: the vias are not too many, and those that
  // it has room for carry at least half of their weight by resource allocation.
  static bool Suits(const Search& search);

  // `search` is one that it suits. `groups` are the viewer's, by rising size.
  Neighborhood(const Search& search, std::span<const Via> groups, graph::Second now,
               Memory& memory);

  // The time that ages run to.
  graph::Second now() const { return now_; }

  std::span<const Node> nodes() const { return std::span(memory_.nodes).first(size_); }
  size_t strangers_begin() const { return search_.vias.size(); }
  // From here on they were reached only by way of groups.
  size_t two_hop_end() const { return two_hop_end_; }

  PathSums path_sums() const { return path_sums_; }
  // Like PathSums::share, by way of a group. It needs has_groups().
  uint32_t GroupShareOf(size_t index) const { return memory_.group_shares[index]; }

  bool has_groups() const { return has_groups_; }
  uint64_t paths() const { return paths_; }
  size_t skipped_vias() const { return skipped_vias_; }

 private:
  void WalkVias();
  void WalkGroups(std::span<const Via> groups);
  template <typename Visit>
  void ForViewerAndSources(Visit&& visit) const;

  const Search& search_;
  Memory& memory_;
  const graph::Second now_;
  const bool has_groups_;
  PathSums path_sums_;
  size_t size_ = 0;
  size_t two_hop_end_ = 0;
  uint64_t paths_ = 0;
  size_t skipped_vias_ = 0;
};

}  // namespace mutuals::rank::learned
