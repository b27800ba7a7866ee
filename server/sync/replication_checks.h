// The part of the preflight that concerns following: whether the stream will carry every change,
// and whether following could harm the application.
#pragma once

#include "server/sync/database.h"
#include "server/sync/problem.h"

namespace mutuals::sync {

// Begins the comment on a publication that the setup script made. The rest is an array of the
// statements that undo the setup.
inline constexpr char kSetupMark[] = "Made for mutuals sync, whose teardown also runs: ";

// `database` is in a transaction. It also notes the slot and the publication in `schema`.
absl::Status CheckReplication(Database& database, Schema& schema, Problems& problems);

}  // namespace mutuals::sync
