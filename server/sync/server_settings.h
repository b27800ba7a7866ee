// What a config asks of the server as a whole.
#pragma once

#include "server/client/client.h"
#include "server/sync/config.h"

namespace mutuals::sync {

// The server's statistics. Fails if it has no room for the config's label keys.
absl::StatusOr<v1::GetStatsResponse> CheckServer(const client::Client& client,
                                                 const Config& config);

// False if the config has none.
bool PolicyDiffers(const Config& config, const v1::GetStatsResponse& stats);
absl::Status SendPolicy(const Config& config, const client::Client& client);

}  // namespace mutuals::sync
