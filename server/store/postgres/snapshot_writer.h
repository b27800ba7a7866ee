// Writes a snapshot to PostgreSQL, and trims what it replaces.
//
// A writer draws a random generation for its chunks, and takes the lease: a row of `mutuals_chunks`
// under the negative of that generation. The lease keeps other replicas from doing the same work.
// Safety does not rest on it, but on two rules:
//
//  - The transaction that commits a snapshot checks, under the snapshot lock, that the lease and
//    every chunk are still there.
//  - Chunks are deleted only under that lock, and only if neither the snapshot nor the lease names
//    their generation. One that has lost both never gets either back.
//
// So a writer may stall, lose its session or be overtaken at any point. It never takes the tip
// lock.
#pragma once

#include <chrono>
#include <memory>

#include "server/store/postgres/schema.h"
#include "server/store/store.h"

namespace mutuals::store::postgres {

// Tells by the monotonic clock when another replica's snapshot has stopped growing.
class StallDetector {
 public:
  // How long the snapshot of `generation` is known to have had just this many chunks.
  std::chrono::steady_clock::duration Observe(uint64_t generation, uint64_t chunks);

 private:
  uint64_t generation_ = 0;
  uint64_t chunks_ = 0;
  std::chrono::steady_clock::time_point since_;
};

// `settings` must outlive the writer.
absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot(const Settings& settings,
                                                              Schema& schema, StallDetector& rival);

}  // namespace mutuals::store::postgres
