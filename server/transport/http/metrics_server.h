// Serves a registry at /metrics, on a thread of its own, so that it answers under any load.
#pragma once

#include <memory>
#include <string>

#include "server/metrics/registry.h"
#include "server/transport/http/server.h"

namespace mutuals::transport {

absl::StatusOr<std::unique_ptr<HttpServer>> StartMetricsServer(const metrics::Registry& registry,
                                                               const std::string& address);

}  // namespace mutuals::transport
