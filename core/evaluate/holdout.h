// The visible part of a split as a graph, and the edges that are to be found in it.
//
// A hidden edge cannot leak into a score, because it is not in the graph that is scored. A split by
// time is replayed in steps: its viewers are asked about the edges of one step, and only then are
// those added, with their times, as a live server would have got them.
//
// Threading: any thread may read one between steps.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "core/evaluate/split.h"

namespace mutuals::evaluate {

class Holdout {
 public:
  // `list` must outlive it.
  Holdout(const EdgeList& list, const Split& split);

  // Reveals the edges of this step, and begins the next. False if there is none.
  bool NextStep();
  // How much of a sample of `total` viewers or edges falls to this step.
  size_t ShareOf(size_t total) const;

  const graph::View& view() const { return *view_; }
  // Those of this step, in rising order. A friendship appears from both ends.
  std::span<const Edge> hidden() const { return hidden_; }
  std::span<const Edge> HiddenFrom(Node viewer) const;
  // Up to `count` of the nodes that have a hidden edge, at random.
  std::vector<Node> DrawViewers(size_t count, Random& random) const;

 private:
  void BeginStep();

  const EdgeList& list_;
  const size_t edges_per_step_;
  std::unique_ptr<graph::Graph> graph_;
  std::shared_ptr<const graph::View> view_;
  // The indexes of the hidden edges, earliest first, and the range of those that is this step's.
  std::vector<size_t> order_;
  size_t begin_ = 0;
  size_t end_ = 0;
  std::vector<Edge> hidden_;
};

// Whether `target` is among one viewer's hidden edges.
inline bool HasTarget(std::span<const Edge> hidden, Node target) {
  return std::ranges::binary_search(hidden, target, {}, &Edge::target);
}

}  // namespace mutuals::evaluate
