// `mutuals sync --once`: one reconcile, which needs nothing of the database but SELECT.
#pragma once

#include "server/client/client.h"
#include "server/sync/config.h"
#include "server/sync/report.h"

namespace mutuals::sync {

struct OnceOptions {
  bool dry_run = false;
  bool allow_shrink = false;
};

// If it withholds removals, it fails after sending and reporting the rest.
absl::Status ReconcileOnce(const Config& config, const client::Client& client,
                           const OnceOptions& options, const Observer& observer);

}  // namespace mutuals::sync
