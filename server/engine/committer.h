// The thread that orders every change. It recovers, then takes writes from a bounded queue.
//
// Writes that arrive during one commit share the next, and so its sync. Each goes through: admit
// (deadline, memory, feed), append to the log, apply, publish, reply. Nothing is refused once it is
// logged, and nothing is visible or acknowledged before. Under load, one group is applied while the
// next is logged.
//
// Threading: any thread may call the public functions.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "server/engine/follower.h"

namespace mutuals::engine {

class Committer {
 public:
  Committer(const Options& options, store::Store* store, Board& board, metrics::Registry& registry);
  ~Committer() { Stop(); }

  void Start();
  // Refuses the writes that are still queued.
  void Stop();

  // Calls `pending.done` exactly once: at once for a refusal, otherwise on an engine thread.
  void Submit(PendingWrite pending);
  // Hints that another server has written.
  void Wake();

  // Not OK if the graph could not be recovered, and never will be.
  absl::Status failure() const;
  // The memory that is held only for reads of old revisions.
  size_t retained_bytes() const { return follower_.retained_bytes(); }
  // The View::version() of the oldest of them.
  uint64_t oldest_version() const { return follower_.oldest_version(); }

 private:
  void Run();
  absl::Status Recover();
  std::vector<PendingWrite> TakeGroup();
  bool HasQueued() const;
  void Commit(std::vector<PendingWrite> group);
  // Whether to log `write`, or else just acknowledge it. Moves its feed in `feeds`.
  absl::StatusOr<bool> Admit(const PendingWrite& pending, std::optional<Feeds>& feeds);
  absl::Status CheckMemory(size_t changes);
  void NoteStoreHealth(const absl::Status& status);

  const Options& options_;
  const bool shared_;
  Board& board_;
  std::atomic<bool> stopping_ = false;
  Follower follower_;
  metrics::Histogram& commit_seconds_;
  metrics::Counter& changes_;
  metrics::Counter& shed_for_queue_;
  metrics::Counter& shed_for_memory_;

  // The last reading of resident memory, and when and after how many changes it is due again.
  uint64_t resident_bytes_ = 0;
  Clock::time_point next_reading_;
  size_t changes_since_reading_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable work_;
  std::deque<PendingWrite> queue_;
  size_t queued_bytes_ = 0;
  bool woken_ = false;
  // Why the store cannot take writes just now. Only the committer's thread writes it.
  absl::Status outage_;
  absl::Status failure_;
  std::thread thread_;
};

}  // namespace mutuals::engine
