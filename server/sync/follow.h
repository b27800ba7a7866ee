// `mutuals sync`: keeps a server equal to the tables, through failures of either.
#pragma once

#include "server/client/client.h"
#include "server/sync/config.h"
#include "server/sync/report.h"
#include "server/sync/sync_metrics.h"

namespace mutuals::sync {

// It returns only if it cannot start, for a cause that waiting will not mend, or if its token is
// refused. It has nothing to clean up, so the process may end at any moment. `allow_shrink` is for
// the first reconcile.
absl::Status Follow(const Config& config, const client::Client& client, bool allow_shrink,
                    SyncMetrics& metrics, const Observer& observer);

}  // namespace mutuals::sync
