// The locks that replicas take. Each ends with its transaction, and none is held for long.
//
// The tip lock is the row lock of `mutuals_tip`. An append holds it until it has committed, so
// records become visible in sequence order and no reader can skip one.
#pragma once

#include "server/store/postgres/connection.h"

namespace mutuals::store::postgres {

// For creating tables, and for deciding what fills an empty store.
Statement LockCreation();
// For deciding who writes the next snapshot, for committing it, and for deleting what it replaces.
Statement LockSnapshots();

// Disconnects whoever has kept the server waiting while it holds the tip lock or the snapshot lock.
// The server's own timeouts miss a replica that froze in the middle of sending or receiving.
absl::Status DisconnectStalledHolders(Connection& connection);

}  // namespace mutuals::store::postgres
