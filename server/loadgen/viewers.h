// Chooses whom a benchmark asks about. It needs only a read-only token, and its memory does not
// grow with the graph.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/client/client.h"

namespace mutuals::loadgen {

enum class Draw {
  kUniform,
  // In proportion to |out(x)|, since active users ask most.
  kByDegree,
  // The nodes with the largest |out(x)|.
  kHubs,
};

// Picking uniformly from the result, which may repeat ids, gives the wanted distribution.
// `absent_id` must not be in the graph. An empty graph is an error.
absl::StatusOr<std::vector<std::string>> DrawViewers(const client::Client& client, Draw draw,
                                                     size_t hub_count, const std::string& absent_id,
                                                     uint64_t seed);

}  // namespace mutuals::loadgen
