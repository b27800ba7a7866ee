// The engine's settings.
#pragma once

#include <cstdint>
#include <functional>

#include "core/graph/node.h"
#include "server/base/resources.h"

namespace mutuals::engine {

struct Options {
  graph::Kind kind = graph::Kind::kFriends;

  // Writes that could grow the graph are refused while `memory_in_use` is above this.
  uint64_t memory_limit_bytes = UINT64_MAX;
  std::function<uint64_t()> memory_in_use = [] { return MemoryInUse().resident_bytes; };

  // How much log brings on a snapshot. Less means faster restarts and more disk traffic. Zero
  // follows the size of the graph.
  uint64_t snapshot_log_bytes = 0;
  // How old a snapshot may be, if anything has been written since, before another is begun. It
  // bounds how long a deleted id stays on disk.
  double snapshot_interval_seconds = 1800;

  // How long a replica goes on serving without word from a shared store. Longer rides out more
  // outages, but honours new blocks later.
  double max_staleness_seconds = 300;
};

}  // namespace mutuals::engine
