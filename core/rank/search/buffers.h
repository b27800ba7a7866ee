// What a Scratch holds.
#pragma once

#include <optional>
#include <vector>

#include "core/graph/node_set.h"
#include "core/graph/reserved_array.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"

namespace mutuals::rank {

// A node that the viewer follows and that can be a mutual: the middle of two-hop paths.
struct Via {
  graph::NodeSet out;
  Node node;
  uint32_t degree;
  // What a path through it adds to a counter.
  uint32_t units;
  // The size of `out`, with the edge back that a seed would have as a friend.
  uint32_t paths;
};

// A node and the value of its counter.
struct Hit {
  Node node;
  uint32_t counter;
};

// A hit that may be among the best.
struct Candidate {
  Node node;
  uint32_t counter;
  uint32_t followers;
};

class Scratch::Buffers {
 public:
  // One counter for each node below `node_limit`, rounded up to whole bitmap pages. They are all
  // zero, and must be left so.
  template <typename Counter>
  Counter* Counters(Node node_limit) {
    counters_.MakeUsable((size_t{node_limit} + graph::BitmapPage::kNodes) * sizeof(Counter));
    return static_cast<Counter*>(counters_.data());
  }

  // The learned scorer's arrays, which are always the same `T`. They start as zeros, and take
  // memory only where they are written.
  template <typename T>
  T& Workspace() {
    if (!workspace_) workspace_.emplace(sizeof(T), graph::Occupancy::kSparse).MakeUsable(sizeof(T));
    return *static_cast<T*>(workspace_->data());
  }

  // Room to work in. Their sizes mean nothing from one read to the next.
  std::vector<Via> vias;
  std::vector<Via> hubs;
  std::vector<Candidate> candidates;
  std::vector<Weight> weights;

 private:
  graph::Reservation counters_{
      (size_t{graph::kMaxNodes} + graph::BitmapPage::kNodes) * sizeof(uint32_t),
      graph::Occupancy::kDense};
  std::optional<graph::Reservation> workspace_;
};

}  // namespace mutuals::rank
