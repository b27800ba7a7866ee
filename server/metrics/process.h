// The usual process_* series, and mutuals_build_info.
#pragma once

#include "server/metrics/registry.h"

namespace mutuals::metrics {

void AddProcessSeries(Registry& registry);

}  // namespace mutuals::metrics
