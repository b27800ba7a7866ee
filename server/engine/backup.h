// A backup file is a snapshot laid end to end: a line that names the format, then the chunks and
// last the manifest, each behind its length as four little-endian bytes.
#pragma once

#include <string>

#include "server/engine/state.h"

namespace mutuals::engine {

// Passes the bytes of the file to `sink`, a piece at a time.
absl::Status WriteBackup(const State& state, const store::BlobSink& sink);

// Fills `store`, which must be empty, under a new history, and returns what it now holds. The whole
// graph is loaded first, so a backup that would not open is refused. Until one call has succeeded,
// no server begins an empty graph in that store.
absl::StatusOr<StatePtr> RestoreBackup(const std::string& path, store::Store& store);

}  // namespace mutuals::engine
