// Compares the tables with the server, in the background, and hands over the differences one kind
// at a time. It sends nothing.
//
// One thread copies the tables to disk from a single snapshot, which it ends as soon as it can.
// Another copies the server's side, and compares. Destroying it stops both.
//
// Threading: one thread calls it.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <thread>

#include "server/base/caller.h"
#include "server/base/mutex.h"
#include "server/sync/database.h"
#include "server/sync/key.h"
#include "server/sync/mirror.h"
#include "server/sync/report.h"
#include "server/sync/rows.h"

namespace mutuals::sync {

// How many removals of each kind the guard against shrinking lets through uncounted.
struct ExpectedRemovals : ByKind<uint64_t> {
  static constexpr uint64_t kAll = UINT64_MAX / 2;

  static ExpectedRemovals AllIf(bool allow_shrink) {
    ExpectedRemovals expected;
    expected.fill(allow_shrink ? kAll : 0);
    return expected;
  }

  void Add(Kind kind, uint64_t count) { (*this)[kind] = std::min(kAll, (*this)[kind] + count); }
};

class Reconciler {
 public:
  struct Progress {
    // Those that have not been taken yet.
    reconcile::ChangeSet changes;
    // Whether every kind that can protect someone has been compared.
    bool has_all_protections = false;
    bool is_done = false;
    Summary summary;
    // Of the snapshot.
    graph::Time as_of;
  };

  Reconciler(std::shared_ptr<const Schema> schema, Mirror mirror, const ExpectedRemovals& expected);
  ~Reconciler() { stop_.request_stop(); }

  // Waits up to `timeout` for the end. ABORTED means that another try may well succeed.
  absl::StatusOr<Progress> TakeProgress(Clock::duration timeout);
  uint64_t rows_read() const { return rows_read_.load(std::memory_order_relaxed); }

 private:
  // Each runs on a thread of its own.
  absl::Status ReadTables();
  absl::Status CompareKinds();

  std::jthread StartThread(absl::Status (Reconciler::*work)());
  absl::Status ReadTable(Database& database, const Table& table);
  absl::Status CompareKind(Kind kind);
  absl::Status AwaitTables(Kind kind);
  absl::Status Guard(Kind kind, reconcile::Difference& difference);

  const std::shared_ptr<const Schema> schema_;
  const Mirror mirror_;
  const ExpectedRemovals expected_;
  std::stop_source stop_;
  std::atomic<uint64_t> rows_read_ = 0;

  reconcile::NodeComparison nodes_{MergeUsers};
  ByKind<std::optional<reconcile::PairComparison>> pairs_;
  // The users whose erasure was withheld.
  KeyFilter spared_;

  Mutex mutex_;
  CondVar advanced_;
  ByKind<bool> is_read_ ABSL_GUARDED_BY(mutex_) = {};
  Progress progress_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);

  // Last, so that they end before what they use.
  std::jthread reader_;
  std::jthread comparer_;
};

}  // namespace mutuals::sync
