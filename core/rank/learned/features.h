// What the networks know of a candidate. Each feature is the logarithm of one more than a count.
//
//   0 to 15   The sums of signals.h over its followers.
//   16 to 23  The paths that reach it, its size and the viewer's.
//   24 to 31  How many edges it and the viewer have lately gained, and how long ago.
//   32 to 39  The groups that the two share.
//   40 to 47  Sums over its followers that weigh them by their activity, or by their groups.
//
// The sums take most of a query's time, so only the finalists get them. Only a node that may be the
// viewer's mutual adds to one. Ages run to the graph's own clock, and touches play no part, so the
// features depend on nothing that tuning cannot replay.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "core/rank/learned/selection.h"

namespace mutuals::rank::learned {

// The features that each network reads. The others are not computed.
FeatureRange ScreeningFeatures(Inputs inputs);
FeatureRange FinalFeatures(Inputs inputs);

// Fills in ScreeningFeatures(inputs), by member of `pool`. `groups` are as for the neighbourhood.
void CountScreeningFeatures(const Search& search, const Neighborhood& neighborhood,
                            std::span<const Via> groups, Inputs inputs, std::span<const Index> pool,
                            Counts* rows);

// Fills in the rest of FinalFeatures(inputs). It holds the scratch counters while it lives.
class FollowerSums {
 public:
  // The nodes that add to a sum. Position zero stands for all others.
  struct Memory {
    std::array<Index, Neighborhood::kMaxNodes> indexes;
    std::array<Node, Neighborhood::kMaxNodes> nodes;
    std::array<NodeStats, Neighborhood::kMaxNodes> stats;
    std::array<Signals, Neighborhood::kMaxNodes> signals;
    std::array<Signals, Neighborhood::kMaxNodes> weighted_signals;
  };

  FollowerSums(const Search& search, const Neighborhood& neighborhood, Inputs inputs,
               std::span<const Index> nearest, Memory& memory);

  void Count(const graph::NodeSet& followers, Counts& row) const;

 private:
  void Put(size_t position, Index index, Node node, PathSums sums, uint32_t degree);
  void AddUsable(std::span<const Index> indexes);
  void ComputeWeightedSignals(size_t vias_end);
  void SumOver(const graph::NodeSet& followers, const Signals* signals, int32_t* sums) const;

  const Search& search_;
  const Neighborhood& neighborhood_;
  const Inputs inputs_;
  Memory& memory_;
  size_t end_ = 1;
  std::optional<NodeIndex> index_;
};

}  // namespace mutuals::rank::learned
