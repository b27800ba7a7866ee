// Writes a snapshot to PostgreSQL, and trims what it replaces.
//
// A writer has a connection of its own, which holds the snapshot lock and is never reopened. So one
// that has lost the lock can write nothing more. It never takes the tip lock.
#pragma once

#include <memory>

#include "server/store/postgres/settings.h"
#include "server/store/store.h"

namespace mutuals::store::postgres {

// `settings` must outlive the writer.
absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot(const Settings& settings);

}  // namespace mutuals::store::postgres
