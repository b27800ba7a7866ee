// Serves a registry at /metrics, on a thread of its own, so that it answers under any load.
#pragma once

#include <memory>
#include <string>

#include "server/base/status.h"
#include "server/metrics/registry.h"

namespace mutuals::transport {

// Serves until destroyed.
class MetricsServer {
 public:
  static absl::StatusOr<std::unique_ptr<MetricsServer>> Start(const metrics::Registry& registry,
                                                              const std::string& address);
  virtual ~MetricsServer() = default;

  // With the port that was chosen if it was 0.
  virtual const std::string& address() const = 0;
};

}  // namespace mutuals::transport
