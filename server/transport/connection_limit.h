// Bounds the API's connections, over all transports together.
//
// The kernel gives out the lowest free descriptor. So refusing a connection whose descriptor is
// high both bounds their number and leaves the rest for the store and for metrics.
//
// Threading: any thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "server/metrics/registry.h"

namespace mutuals::transport {

class ConnectionLimit {
 public:
  ConnectionLimit(uint64_t memory_limit_bytes, metrics::Registry& registry);

  // `bytes` is what a connection of its kind may take. If there is no room, this closes it.
  [[nodiscard]] bool Admit(int descriptor, size_t bytes);

 private:
  const size_t first_reserved_descriptor_;
  const size_t affordable_bytes_;
  metrics::Counter& shed_;
};

}  // namespace mutuals::transport
