// One spell of following the database: from taking the slot and the feed until either is lost.
//
// The stream says only which keys changed. A batch asks the tables how they stand, in one snapshot,
// and sends the answers. A snapshot is ahead of the stream, and could show a new edge whose key has
// come but not an earlier block whose key has not. So a batch waits for the stream to pass its
// snapshot, and takes just the keys of the transactions that the snapshot includes.
//
// A reconcile finds what the stream cannot: whatever happened before it began, and changes that
// carry no key. Its repairs are sent between batches, by the same thread. One whose key a batch has
// looked up since the reconcile began may be out of date, so it is looked up again instead.
//
// Not thread-safe.
#pragma once

#include <memory>
#include <optional>

#include "server/sync/backoff.h"
#include "server/sync/change_stream.h"
#include "server/sync/failure_log.h"
#include "server/sync/preflight.h"
#include "server/sync/reconciler.h"
#include "server/sync/sender.h"
#include "server/sync/sync_metrics.h"

namespace mutuals::sync {

// What lasts from one session to the next.
struct Follower {
  const Config& config;
  const client::Client& client;
  const Observer& observer;
  SyncMetrics& metrics;
  FeedWriter feed;
  FailureLog failures;
  // For the next reconcile.
  ExpectedRemovals expected;
  // Whether a session has got as far as leading or standing by.
  bool has_started = false;
  // Of the latest schema that passed the preflight.
  std::string judged_fingerprint;
};

class Session {
 public:
  explicit Session(Follower& follower);
  ~Session();

  // Returns why it ended. ALREADY_EXISTS means that another copy is following.
  absl::Status Run();

 private:
  // A reconcile that is under way.
  struct Reconcile {
    std::unique_ptr<Reconciler> reconciler;
    ExpectedRemovals expected;
    graph::Time mends_since;
    Clock::time_point began = Clock::now();
    // Its changes are the repairs that have yet to be sent.
    Reconciler::Progress progress;
    uint64_t repairs_sent = 0;
    KeyFilter looked_up;
  };

  absl::Status Start();
  // Gives it the policy, and returns its statistics.
  absl::StatusOr<v1::GetStatsResponse> PrepareServer();
  absl::Status Step();
  Clock::duration TimeToWait();
  // Runs the preflight. Returns whether the schema is new.
  absl::StatusOr<bool> Inspect();
  absl::Status Recover(absl::Status cause);
  absl::Status CheckWhileServerIsAway();
  Mirror mirror() const { return {&follower_.client, graph_kind_, follower_.feed.revision()}; }

  absl::StatusOr<reconcile::ChangeSet> ReadBatch(bool is_urgent);
  absl::Status AwaitStream(const Snapshot& snapshot, bool is_urgent);
  void NoteMissingKey(const Key& key);
  std::optional<graph::Time> CurrentAsOf() const;
  void ReportSkippedRows();

  void MaybeStartReconcile();
  void TakeRepairs();
  reconcile::Phase EndOfRepairs() const;
  absl::Status SendRepairs();
  void FinishReconcile();
  void AbandonReconcile(Clock::duration pause);

  Follower& follower_;
  Database database_;
  ChangeStream stream_;
  Sender sender_;
  graph::Kind graph_kind_ = graph::Kind::kFriends;
  std::shared_ptr<const Schema> schema_;

  // Those that have been taken from the stream or handed back, and not yet looked up.
  Spool keys_;
  // Whether a batch must come before the next repair.
  bool needs_batch_ = true;
  graph::Time last_batch_;
  Clock::time_point next_batch_;
  Backoff wait_for_visibility_;
  Backoff batch_retries_;
  uint64_t skipped_rows_reported_;
  Clock::time_point next_skip_report_;

  std::optional<Reconcile> reconcile_;
  // The server may lack changes from this time on, which only the next reconcile will bring.
  graph::Time incomplete_since_;
  bool policy_differed_ = false;
  Clock::time_point reconcile_due_;
  Clock::time_point earliest_reconcile_;
  Backoff reconcile_retries_;
};

}  // namespace mutuals::sync
