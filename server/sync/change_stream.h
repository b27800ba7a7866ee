// Follows the database's log on a thread of its own, and gathers the keys that change.
//
// The slot is temporary and every start reconciles, so nothing is ever read again. Each message is
// therefore acknowledged as soon as it arrives, and the database keeps no log for sync however far
// behind the rest of it is. The database drops the slot if sync dies or falls silent.
//
// Threading: one thread calls it. Once the stream has failed, each wait gives that error.
#pragma once

#include <memory>
#include <thread>

#include "server/base/caller.h"
#include "server/base/mutex.h"
#include "server/pq/replication_connection.h"
#include "server/sync/key_decoder.h"

namespace mutuals::sync {

class ChangeStream {
 public:
  explicit ChangeStream(metrics::Counter& skipped_rows);

  // ALREADY_EXISTS if another copy has the slot. A new slot must wait for the write transactions
  // that are open, and OUT_OF_RANGE means that one is taking too long.
  absl::Status Start(const std::shared_ptr<const Schema>& schema);
  // Fails if `schema` is another server's.
  absl::Status SetSchema(std::shared_ptr<const Schema> schema);

  // Whether a transaction has brought keys since they were last taken.
  absl::StatusOr<bool> AwaitKeys(Clock::duration timeout);
  // Whether the keys of every commit before this place in the log have come.
  absl::StatusOr<bool> AwaitPosition(uint64_t position, Clock::duration timeout);
  uint64_t key_count();
  Spool TakeKeys();

 private:
  absl::Status Run(const std::stop_token& stop);
  // Returns whether the database wants an answer at once.
  absl::StatusOr<bool> Handle(std::string_view bytes);
  absl::Status Acknowledge();

  pq::ReplicationConnection connection_;
  std::string server_id_;

  Mutex mutex_;
  CondVar advanced_;
  KeyDecoder decoder_ ABSL_GUARDED_BY(mutex_);
  Spool keys_ ABSL_GUARDED_BY(mutex_);
  bool has_keys_ ABSL_GUARDED_BY(mutex_) = false;
  uint64_t position_ ABSL_GUARDED_BY(mutex_) = 0;
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);

  // Last, so that it ends before what it uses.
  std::jthread thread_;
};

}  // namespace mutuals::sync
