// The nodes within two steps of a viewer. Each gets a small number, its index, so that all that is
// known of them lies in compact arrays however large the graph.
//
// The walk reads at most kMaxPaths paths. It leaves out the widest vias, which say the least.
//
// While it lives, the scratch counters hold the indexes. The destructor leaves them zero.
#pragma once

#include <array>
#include <span>

#include "core/rank/search/search.h"

namespace mutuals::rank::learned {

class Neighborhood {
 public:
  using Index = uint16_t;

  // Of every node that was not reached.
  static constexpr Index kUnreached = 0;
  // Shared by the viewer and those of its friends that are not vias.
  static constexpr Index kViewer = 1;
  // The vias follow in their order, and then the second-hop nodes.
  static constexpr Index kFirstVia = 2;

  // Together these keep an index within 16 bits.
  static constexpr size_t kMaxVias = 30'000;
  static constexpr size_t kMaxPaths = 32'768;
  static constexpr size_t kMaxNodes = kFirstVia + kMaxVias + kMaxPaths + 1;

  // What the paths that end at a node add up to.
  struct PathSums {
    uint32_t count() const { return packed >> 32; }
    // As signals.h defines it, in units of 2^-kWholeBits.
    uint32_t share() const { return static_cast<uint32_t>(packed); }

    uint64_t packed;
  };

  // By index. Path sums are zero between walks.
  struct Memory {
    std::array<Node, kMaxNodes> nodes;
    std::array<PathSums, kMaxNodes> path_sums;
  };

  // Whether a walk would be representative of the viewer: the vias are not too many, and those that
  // it has room for carry at least half of their weight by resource allocation.
  static bool Suits(const Search& search);

  // `search` is one that it suits.
  Neighborhood(const Search& search, Memory& memory);
  Neighborhood(const Neighborhood&) = delete;
  Neighborhood& operator=(const Neighborhood&) = delete;
  ~Neighborhood();

  const Index* indexes() const { return indexes_; }

  size_t second_hop_begin() const { return kFirstVia + search_.vias.size(); }
  // Above every index.
  size_t end() const { return end_; }
  uint64_t paths() const { return paths_; }

 private:
  void SetViewerIndex(Index index);
  void Walk(const Via& via);

  const Search& search_;
  Memory& memory_;
  Index* const indexes_;
  size_t end_ = kFirstVia;
  uint64_t paths_ = 0;
};

}  // namespace mutuals::rank::learned
