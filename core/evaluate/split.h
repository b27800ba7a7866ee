// Which edges an evaluation hides, so that a scorer can be asked to find them again.
#pragma once

#include <algorithm>
#include <random>
#include <vector>

#include "core/evaluate/edge_list.h"

namespace mutuals::evaluate {

using Random = std::mt19937_64;

// One edge in this many is hidden.
inline constexpr size_t kFolds = 10;

// Keeps `count` of `items` at random, or all if there are fewer, in random order.
template <typename T>
void KeepSample(std::vector<T>& items, size_t count, Random& random) {
  count = std::min(count, items.size());
  for (size_t i = 0; i < count; ++i) std::swap(items[i], items[i + random() % (items.size() - i)]);
  items.resize(count);
}

struct Split {
  bool by_time() const { return edges_per_step > 0; }
  size_t CountOf(Role role) const { return std::ranges::count(roles, role); }

  // By edge.
  std::vector<Role> roles;
  // If the hidden edges are the latest, about how many are revealed at a time. Otherwise zero, and
  // no time is shown to a scorer, since the visible edges would give the hidden ones away.
  size_t edges_per_step = 0;
};

// Whether enough edges are dated, and at different enough times, to tell which came last.
bool HasLatestEdges(const EdgeList& list);

// Hides the latest edges if the list has them, and otherwise random ones. Edges that share a time
// stay together, since their order is unknown. In a graph with groups, a random split also hides
// all but a few edges of some nodes, which makes newcomers of them.
Split SplitForTest(const EdgeList& list, Random& random);

// Both are for fitting within a test: what that hides is absent, and other edges are hidden.
// The first hides those that came just before. The second hides random ones.
Split SplitPast(const EdgeList& list, const Split& test);
Split SplitAtRandom(const EdgeList& list, const Split& test, Random& random);

}  // namespace mutuals::evaluate
