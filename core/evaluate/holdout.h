// Hiding edges, so that a scorer can be asked to find them again.
//
// A hidden edge cannot leak into a score, because it is not in the graph that is scored.
#pragma once

#include <algorithm>
#include <memory>
#include <random>
#include <span>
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

// Whether the times of `list` single out its latest tenth, give or take as many edges again.
bool HasLatestEdges(const EdgeList& list);

// The roles for a test: the latest edges are hidden if the list has times, else random ones.
std::vector<Role> HideForTest(const EdgeList& list, Random& random);

// The roles for fitting within a test. What that hides is absent, and other edges are hidden.
std::vector<Role> HideForFitting(std::span<const Role> test, Random& random);

// Immutable, so any thread may read one.
class Holdout {
 public:
  Holdout(const EdgeList& list, std::span<const Role> roles);

  const graph::View& view() const { return *view_; }
  // In rising order. A friendship appears from both ends.
  std::span<const Edge> hidden() const { return hidden_; }
  std::span<const Edge> HiddenFrom(Node viewer) const;
  // Up to `count` of the nodes that have a hidden edge, at random.
  std::vector<Node> DrawViewers(size_t count, Random& random) const;

 private:
  std::unique_ptr<graph::Graph> graph_;
  std::shared_ptr<const graph::View> view_;
  std::vector<Edge> hidden_;
};

// Whether `target` is among one viewer's hidden edges.
inline bool HasTarget(std::span<const Edge> hidden, Node target) {
  return std::ranges::binary_search(hidden, target, {}, &Edge::target);
}

}  // namespace mutuals::evaluate
