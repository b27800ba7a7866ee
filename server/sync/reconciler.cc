#include "server/sync/reconciler.h"

#include <spdlog/spdlog.h>

#include "server/sync/queries.h"

namespace mutuals::sync {

Reconciler::Reconciler(std::shared_ptr<const Schema> schema, Mirror mirror,
                       const ExpectedRemovals& expected)
    : schema_(std::move(schema)), mirror_(std::move(mirror)), expected_(expected) {
  for (const Table& table : schema_->tables) {
    if (const auto relation = InfoOf(table.kind()).relation) {
      pairs_[table.kind()].emplace(mirror_.graph_kind, *relation);
    } else {
      nodes_.scope() = ScopeOf(*table.config);
    }
  }
  reader_ = StartThread(&Reconciler::ReadTables);
  comparer_ = StartThread(&Reconciler::CompareKinds);
}

std::jthread Reconciler::StartThread(absl::Status (Reconciler::*work)()) {
  return std::jthread([this, work] {
    const absl::Status status = (this->*work)();
    const MutexLock lock(mutex_);
    failure_.Update(status);
    if (!status.ok()) stop_.request_stop();
    advanced_.SignalAll();
  });
}

absl::StatusOr<Reconciler::Progress> Reconciler::TakeProgress(Clock::duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  const MutexLock lock(mutex_);
  while (!progress_.is_done && failure_.ok() && Clock::now() < deadline) {
    advanced_.WaitUntil(mutex_, deadline);
  }
  RETURN_IF_ERROR(failure_);
  reconcile::ChangeSet changes = std::exchange(progress_.changes, {});
  Progress taken = progress_;
  taken.changes = std::move(changes);
  return taken;
}

absl::Status Reconciler::ReadTables() {
  Database database(*schema_->config, stop_.get_token());
  ASSIGN_OR_RETURN(const Snapshot snapshot,
                   database.BeginSnapshot(*schema_, Database::Access::kAllRows));
  for (const KindInfo& info : kKinds) {
    for (const Table& table : schema_->tables) {
      if (table.kind() == info.kind) RETURN_IF_ERROR(ReadTable(database, table));
    }
    const MutexLock lock(mutex_);
    progress_.as_of = snapshot.time;
    is_read_[info.kind] = true;
    advanced_.SignalAll();
  }
  return absl::OkStatus();
}

absl::Status Reconciler::ReadTable(Database& database, const Table& table) {
  RowReader reader(*table.config);
  std::optional<reconcile::PairComparison>& pairs = pairs_[table.kind()];
  uint64_t skipped = 0;
  const auto take_row = [&](const pq::Row& row) {
    rows_read_.store(rows_read() + 1, std::memory_order_relaxed);
    if (!pairs) {
      if (const auto user = reader.ReadUser(row)) return nodes_.AddWanted(*user);
    } else if (const auto pair = reader.ReadPair(row)) {
      if (!pair->is_allowed) return absl::OkStatus();
      return pairs->AddWanted(pair->ids.first, pair->ids.second, pair->time);
    }
    ++skipped;
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Annotate("reading " + table.name(),
                           database.Scan(AllRowsQuery(*schema_, table), {}, take_row)));
  if (skipped > 0) spdlog::warn("rows of {} {}: {}", table.name(), kWhySkipped, skipped);
  const MutexLock lock(mutex_);
  progress_.summary.skipped_rows += skipped;
  return absl::OkStatus();
}

absl::Status Reconciler::CompareKinds() {
  for (const KindInfo& info : kKinds) {
    if (!IsProtective(info.kind)) {
      const MutexLock lock(mutex_);
      progress_.has_all_protections = true;
    }
    if (schema_->config->Has(info.kind)) RETURN_IF_ERROR(CompareKind(info.kind));
  }
  const MutexLock lock(mutex_);
  progress_.is_done = true;
  return absl::OkStatus();
}

absl::Status Reconciler::CompareKind(Kind kind) {
  reconcile::Comparison& comparison =
      pairs_[kind] ? static_cast<reconcile::Comparison&>(*pairs_[kind]) : nodes_;
  RETURN_IF_ERROR(comparison.ReadServer(*mirror_.client, mirror_.revision, stop_.get_token()));
  RETURN_IF_ERROR(AwaitTables(kind));
  ASSIGN_OR_RETURN(reconcile::Difference difference, comparison.Finish(stop_.get_token()));
  RETURN_IF_ERROR(Guard(kind, difference));
  const MutexLock lock(mutex_);
  progress_.summary.drift[kind] = difference.drift;
  progress_.changes.Splice(difference.TakeChanges());
  return absl::OkStatus();
}

absl::Status Reconciler::AwaitTables(Kind kind) {
  const MutexLock lock(mutex_);
  while (!is_read_[kind] && failure_.ok()) advanced_.Wait(mutex_);
  return failure_;
}

// A user whose erasure is withheld stays on the server, so they must keep their blocks too.
absl::Status Reconciler::Guard(Kind kind, reconcile::Difference& difference) {
  if (kind == Kind::kNodes && difference.IsShrinking(expected_[kind])) {
    RETURN_IF_ERROR(difference.removals.ForEach([&](const reconcile::Change& erasure) {
      spared_.AddPairsOf(erasure.source());
      return absl::OkStatus();
    }));
  } else if (!spared_.empty()) {
    RETURN_IF_ERROR(std::exchange(difference.removals, {}).ForEach([&](const auto& removal) {
      if (!spared_.MayContain(Key::Of(removal))) return difference.removals.Add(removal);
      --difference.drift.removed;
      ++difference.drift.withheld;
      return absl::OkStatus();
    }));
  }
  difference.GuardAgainstShrinking(expected_[kind]);
  return absl::OkStatus();
}

}  // namespace mutuals::sync
