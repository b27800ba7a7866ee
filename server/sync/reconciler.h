// Compares the tables with the server, in the background, and hands over the differences one kind
// at a time. It sends nothing.
//
// One thread copies the tables to disk from a single snapshot, which it ends as soon as it can.
// Another copies the server's side, and compares. Destroying it stops both.
//
// A first load need not wait for all that. While the server has no edges, or no memberships, a
// large table's rows are handed over as they are read, and the comparison only counts them.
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

// For when reconciles keep being asked for, so that they load the database a quarter of the time.
inline Clock::time_point EarliestReconcileAfter(Clock::time_point last_began) {
  const Clock::time_point now = Clock::now();
  return now + std::max<Clock::duration>(3 * (now - last_began), std::chrono::seconds(1));
}

class Reconciler {
 public:
  struct Progress {
    // The changes of earlier phases may be sent.
    reconcile::Phase first_unready() const {
      using enum reconcile::Phase;
      return is_done ? kEnd : has_all_protections ? kRelease : kRemove;
    }

    reconcile::ChangeSet changes;
    // Whether every kind that can protect someone has been compared.
    bool has_all_protections = false;
    bool is_done = false;
    Summary summary;
    // Of the snapshot.
    graph::Time as_of;
  };

  // `stats` are the server's.
  Reconciler(std::shared_ptr<const Schema> schema, Mirror mirror, const v1::GetStatsResponse& stats,
             const ExpectedRemovals& expected);
  ~Reconciler() { stop_.request_stop(); }

  // Brings `progress` up to date, and says whether that added changes. ABORTED means that another
  // try may well succeed.
  absl::StatusOr<bool> Update(Progress& progress);
  uint64_t rows_read() const { return rows_read_.load(std::memory_order_relaxed); }

 private:
  // Each runs on a thread of its own.
  absl::Status ReadTables();
  absl::Status CompareKinds();

  std::jthread StartThread(absl::Status (Reconciler::*work)());
  absl::Status ReadTable(Database& database, const Table& table);
  void HandOver(Kind kind, reconcile::ChangeSet additions);
  reconcile::Comparison& ComparisonOf(Kind kind);
  absl::Status ReadServer(Kind kind);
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
  // The rows of a first load that have yet to be handed over. Absent in any other reconcile.
  ByKind<std::optional<reconcile::ChangeSet>> first_load_;
  // The users whose erasure was withheld.
  KeyFilter spared_;

  Mutex mutex_;
  CondVar advanced_;
  ByKind<bool> is_read_ ABSL_GUARDED_BY(mutex_) = {};
  ByKind<bool> is_handed_over_ ABSL_GUARDED_BY(mutex_) = {};
  Progress progress_ ABSL_GUARDED_BY(mutex_);
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);

  // Last, so that they end before what they use.
  std::jthread reader_;
  std::jthread comparer_;
};

}  // namespace mutuals::sync
