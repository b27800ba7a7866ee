// The memory that reads reuse, so that none allocates or clears anything the size of the graph.
//
// It keeps at most four bytes a node, plus what the largest query since the last Trim needed. It
// serves any graph, one read at a time: give each thread its own.
#pragma once

#include <type_traits>
#include <vector>

#include "core/graph/node_set.h"
#include "core/graph/reserved_array.h"
#include "core/rank/query.h"

namespace mutuals::rank {

// A node that the viewer follows and that can be a mutual: the middle of two-hop paths.
struct Via {
  graph::NodeSet out;
  Node node;
  uint32_t degree;
  // What a path through it adds to a counter.
  uint32_t units;
};

// A node and the value of its counter.
struct Hit {
  Node node;
  uint32_t counter;
};

// A hit that may be among the best.
struct Survivor {
  Node node;
  uint32_t counter;
  uint32_t followers;
};

class Scratch {
 public:
  // One counter for each node below `node_limit`, rounded up to whole bitmap pages. They are all
  // zero, and must be left so.
  template <typename Counter>
  Counter* Counters(Node node_limit) {
    counters_.MakeUsable((size_t{node_limit} + graph::BitmapPage::kNodes) * sizeof(Counter));
    return static_cast<Counter*>(counters_.data());
  }

  // Frees what only an unusually large query needs.
  void Trim() {
    const auto trim = [](auto& buffer) {
      if (buffer.capacity() * sizeof(buffer[0]) > kKeptBytes)
        buffer = std::decay_t<decltype(buffer)>();
    };
    trim(vias);
    trim(hubs);
    trim(survivors);
    trim(weights);
  }

  // Room to work in. Their sizes mean nothing from one read to the next.
  std::vector<Via> vias;
  std::vector<Via> hubs;
  std::vector<Survivor> survivors;
  std::vector<Weight> weights;

 private:
  static constexpr size_t kKeptBytes = 1 << 20;

  graph::Reservation counters_{
      (size_t{graph::kMaxNodes} + graph::BitmapPage::kNodes) * sizeof(uint32_t),
      graph::Occupancy::kDense};
};

}  // namespace mutuals::rank
