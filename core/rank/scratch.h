// The memory that reads reuse, so that none allocates or clears anything the size of the graph.
//
// It keeps at most four bytes a node, plus what the largest query since the last Trim needed. It
// serves any graph, one read at a time: give each thread its own.
#pragma once

#include <memory>

namespace mutuals::rank {

class Scratch {
 public:
  Scratch();
  ~Scratch();

  // Frees what only an unusually large query needs.
  void Trim();

  // For the core's own use.
  class Buffers;
  Buffers& buffers() { return *buffers_; }

 private:
  const std::unique_ptr<Buffers> buffers_;
};

}  // namespace mutuals::rank
