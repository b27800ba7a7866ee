// What a config asks of the server as a whole.
#pragma once

#include "server/client/client.h"
#include "server/sync/config.h"

namespace mutuals::sync {

// The server's statistics. Fails if it has no room for the config's label keys.
absl::StatusOr<v1::GetStatsResponse> CheckServer(const client::Client& client,
                                                 const Config& config);

// Gives the server the config's policy, if it has one. Returns whether the server's was another.
absl::StatusOr<bool> ReconcilePolicy(const client::Client& client, const Config& config,
                                     bool dry_run);

}  // namespace mutuals::sync
