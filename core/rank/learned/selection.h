// Which strangers of a neighbourhood the model looks at.
//
// Each choice takes the highest few by some priority. Nodes that nearly tie go in or stay out
// together, so no id or node number has a say.
#pragma once

#include <array>
#include <span>

#include "core/rank/learned/neighborhood.h"

namespace mutuals::rank::learned {

// The pool takes this many for each finalist by their paths, and then these many more by their
// activity, by their groups, and as the most followed members of those.
inline constexpr size_t kPoolPerFinalist = 3;
inline constexpr size_t kPoolByActivity = 64;
inline constexpr size_t kPoolByGroups = 128;
inline constexpr size_t kPoolByFollowers = 32;
inline constexpr size_t kMaxPool =
    kPoolPerFinalist * kMaxFinalists + kPoolByActivity + kPoolByGroups + kPoolByFollowers;

class Selection {
 public:
  struct Memory {
    using Indexes = std::array<Index, Neighborhood::kMaxNodes>;
    using Priorities = std::array<int16_t, Neighborhood::kMaxNodes + kBlock>;

    // By index, and zero for a node that is out of the running.
    Priorities closeness;
    Indexes nearest;
    // The nodes that a choice looks into, and their priorities.
    Indexes considered;
    Priorities priorities;
    std::array<Index, kMaxPool> pool;
  };

  Selection(const Search& search, const Neighborhood& neighborhood, const Weights& weights,
            Memory& memory);

  // The strangers whose links say most about a candidate, in rising order. The viewer's rules have
  // no say in them, so striking out one candidate changes no other's features.
  std::span<const Index> nearest() const { return nearest_; }
  // The likeliest of those that the rules allow, though some may have too few mutuals.
  std::span<const Index> pool() const { return pool_; }
  // How many of them go on to the second network.
  size_t finalists() const { return finalists_; }
  // Whether the pool is every eligible node with a mutual.
  bool complete() const { return complete_; }

 private:
  std::span<Index> ChooseClosest(size_t count, size_t end, Memory::Indexes& chosen);
  bool StrikeOutIneligible();
  void AddMostActive();
  void AddFromGroups();
  std::span<Index> Remaining(size_t count);
  std::span<Index> TakeBest(size_t limit, std::span<const Index> considered);
  template <typename LogPriority>
  size_t AddToPool(size_t limit, std::span<const Index> considered, LogPriority&& log_priority);

  const Search& search_;
  const Neighborhood& neighborhood_;
  Memory& memory_;
  size_t finalists_;
  std::span<const Index> nearest_;
  std::span<const Index> pool_;
  bool complete_ = false;
};

}  // namespace mutuals::rank::learned
