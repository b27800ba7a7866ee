// The one family that both the engine and the transports count refusals in.
#pragma once

#include <string>
#include <utility>

#include "server/metrics/registry.h"

namespace mutuals::metrics {

inline Counter& AddShedCounter(Registry& registry, std::string reason) {
  return registry.AddCounter("mutuals_shed_total",
                             "Calls refused or cut off to protect the server.",
                             {{"reason", std::move(reason)}});
}

}  // namespace mutuals::metrics
