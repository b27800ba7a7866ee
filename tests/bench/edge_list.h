// A friends graph read from a file, in the forms that the contestants of a benchmark need.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/graph/graph.h"

namespace mutuals::bench {

// Nodes are numbered in the order in which the file first names them.
struct EdgeList {
  // Throws if the file cannot be read.
  explicit EdgeList(const std::string& path);

  size_t node_count() const { return ids.size(); }
  std::span<const uint32_t> Friends(uint32_t node) const {
    return std::span(neighbors).subspan(starts[node], starts[node + 1] - starts[node]);
  }

  // Built as an import builds it.
  std::unique_ptr<graph::Graph> Import() const;
  // The same edges in random order and in small writes, among half as many again that are removed.
  std::unique_ptr<graph::Graph> Churn() const;
  // Built as a restart builds it.
  std::unique_ptr<graph::Graph> Load() const;

  std::vector<std::string> ids;
  std::vector<std::pair<uint32_t, uint32_t>> edges;
  // Compressed sparse rows, each sorted.
  std::vector<uint64_t> starts;
  std::vector<uint32_t> neighbors;
};

}  // namespace mutuals::bench
