// Serves a registry at /metrics, on threads of its own, so that it answers under any load.
#pragma once

#include <memory>
#include <string>

#include "server/base/status.h"
#include "server/metrics/registry.h"

namespace mutuals::metrics {

// Serves until destroyed.
class Exposer {
 public:
  virtual ~Exposer() = default;
};

absl::StatusOr<std::unique_ptr<Exposer>> Expose(const Registry& registry,
                                                const std::string& address);

}  // namespace mutuals::metrics
