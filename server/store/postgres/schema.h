// The tables that replicas share, and the two locks on them.
//
// The tip lock is the row lock of `mutuals_tip`. An append holds it until it has committed, so
// records become visible in sequence order and no reader can skip one.
//
// The snapshot lock is an advisory lock, held by the session that writes a snapshot.
#pragma once

#include "server/store/postgres/connection.h"

namespace mutuals::store::postgres {

// Unless it is open, opens `connection`, creates the tables if need be and checks their version.
absl::Status Connect(Connection& connection);

// Each of these first disconnects a holder that has kept the server waiting past its stall limit.
// The server's own timeouts miss a replica that froze in the middle of sending or receiving.

// Waits for the tip lock, and so for any append that is under way, then lets it go.
absl::Status AwaitTipLock(Connection& connection);
// False if another session holds it.
absl::StatusOr<bool> TryLockSnapshots(Connection& connection);

absl::Status UnlockSnapshots(Connection& connection);

}  // namespace mutuals::store::postgres
