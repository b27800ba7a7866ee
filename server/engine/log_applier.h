// Keeps a state machine equal to the store's log, and publishes each new state: recovery, following
// other replicas, reloading, and this server's own records.
//
// After every exchange with the store, the last record applied must be the store's tip, stamp
// included. So a log that has lost, replaced or trimmed records is always noticed. In a store of
// one's own that is damage; in a shared one it calls for a reload.
//
// Threading: one thread at a time, except where noted.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "server/engine/state_machine.h"
#include "server/engine/state_publisher.h"

namespace mutuals::engine {

// ABORTED unless the store's `tip` is the `last` record that this server knows of.
absl::Status CheckTip(const store::Position& tip, const store::Position& last);

class LogApplier {
 public:
  // With no `store` the graph lives only in memory.
  LogApplier(const Options& options, store::Store* store, StatePublisher& publisher,
             metrics::Registry& registry);

  // Loads the graph if there is none, applies the records that it lacks, and publishes. ABORTED
  // means that the graph has been dropped, and the next call loads it again.
  absl::Status CatchUp();

  // The rest needs CatchUp to have succeeded.

  // Applies a record that was read from the store. The next Apply or CatchUp publishes it.
  absl::Status Replay(std::string_view blob);
  // Applies a record that this server has just logged, unless it has no write, and publishes. The
  // store had nothing more at `synced_at`. Returns how many changes of each write had an effect.
  std::vector<uint32_t> Apply(const stored::Record& record, Changes changes,
                              Clock::time_point synced_at);

  const StateMachine& machine() const { return *machine_; }
  const std::string& revision() const { return state_->revision; }
  // How often the graph has been dropped because the log no longer had its last record. Falling
  // behind a log that was then trimmed does not count.
  uint64_t rollbacks() const { return rollbacks_; }

  // Publishes a state without the snoozes that have ended, if any has.
  void ExpireSnoozes();
  // Frees what old states no longer need.
  void Reclaim();

  // These are for any thread.

  // Cuts a long recovery short, for good.
  void Interrupt() { interrupted_ = true; }
  StatePtr latest() const { return publisher_.Peek(); }
  Retention retention() const { return {retained_bytes_, oldest_version_}; }
  size_t spare_nodes() const { return spare_nodes_; }
  bool has_cooldown() const { return has_cooldown_; }

 private:
  absl::Status Recover();
  absl::Status LoadSnapshot();
  absl::Status FillEmptyStore();
  absl::Status ReadLog();
  void HandleFailure(const absl::Status& status);
  absl::StatusOr<std::vector<uint32_t>> ApplyToMachine(const stored::Record& record,
                                                       const Changes& changes);
  void FreeReplacedMemory();
  void Publish();
  absl::Status CheckInterrupted() const;

  const Options& options_;
  store::Store* const store_;
  StatePublisher& publisher_;
  metrics::Counter& reloads_;

  // Null until the graph is loaded, and while it must be again.
  std::unique_ptr<StateMachine> machine_;
  bool ever_loaded_ = false;
  // Whether the last reading of the log found it going on only further ahead.
  bool found_gap_ = false;
  // The snapshot that the log did not lead on from, if the last attempt to recover found one.
  std::optional<store::Position> stranded_snapshot_;
  // Whether the publisher has a state, or is paused for the next.
  bool serving_ = false;
  StatePtr state_;
  Clock::time_point synced_at_;
  stored::Record replayed_;
  size_t unpublished_bytes_ = 0;

  std::atomic<bool> interrupted_ = false;
  std::atomic<uint64_t> rollbacks_ = 0;
  std::atomic<size_t> retained_bytes_ = 0;
  std::atomic<uint64_t> oldest_version_ = 0;
  std::atomic<size_t> spare_nodes_ = graph::kMaxNodes;
  std::atomic<bool> has_cooldown_ = false;
};

}  // namespace mutuals::engine
