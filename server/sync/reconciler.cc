#include "server/sync/reconciler.h"

#include <spdlog/spdlog.h>

#include "server/sync/queries.h"

namespace mutuals::sync {
namespace {

// A smaller load gains nothing by starting early.
constexpr uint64_t kRowsPerHandOver = 100'000;

}  // namespace

Reconciler::Reconciler(std::shared_ptr<const Schema> schema, Mirror mirror,
                       const v1::GetStatsResponse& stats, const ExpectedRemovals& expected)
    : schema_(std::move(schema)), mirror_(std::move(mirror)), expected_(expected) {
  for (const Table& table : schema_->tables) {
    if (const auto relation = InfoOf(table.kind()).relation) {
      pairs_[table.kind()].emplace(mirror_.graph_kind, *relation);
    } else {
      nodes_.scope() = ScopeOf(*table.config);
    }
  }
  if (pairs_[Kind::kEdges] && stats.edge_count() == 0) first_load_[Kind::kEdges].emplace();
  if (pairs_[Kind::kGroups] && stats.membership_count() == 0) first_load_[Kind::kGroups].emplace();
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

absl::StatusOr<bool> Reconciler::Update(Progress& progress) {
  const MutexLock lock(mutex_);
  RETURN_IF_ERROR(failure_);
  const bool has_changes = !progress_.changes.empty();
  progress.changes.Splice(progress_.changes.TakeAll());
  progress.has_all_protections = progress_.has_all_protections;
  progress.is_done = progress_.is_done;
  progress.summary = progress_.summary;
  progress.as_of = progress_.as_of;
  return has_changes;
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
  std::optional<reconcile::ChangeSet>& first_load = first_load_[table.kind()];
  const auto add_pair = [&](const RowReader::Pair& pair) {
    const auto [source, target] =
        reconcile::Oriented(mirror_.IsSymmetric(table.kind()), pair.ids.first, pair.ids.second);
    if (first_load) {
      if (first_load->size() == kRowsPerHandOver) HandOver(table.kind(), first_load->TakeAll());
      RETURN_IF_ERROR(first_load->Link(*InfoOf(table.kind()).relation, source, target, pair.time));
    }
    return pairs->AddWanted(source, target, pair.time);
  };
  uint64_t skipped = 0;
  const auto take_row = [&](const pq::Row& row) {
    rows_read_.store(rows_read() + 1, std::memory_order_relaxed);
    if (!pairs) {
      if (const auto user = reader.ReadUser(row)) return nodes_.AddWanted(*user);
    } else if (const auto pair = reader.ReadPair(row)) {
      return pair->is_allowed ? add_pair(*pair) : absl::OkStatus();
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

void Reconciler::HandOver(Kind kind, reconcile::ChangeSet additions) {
  const MutexLock lock(mutex_);
  is_handed_over_[kind] = true;
  progress_.changes.Splice(std::move(additions));
}

absl::Status Reconciler::ReadServer(Kind kind) {
  return ComparisonOf(kind).ReadServer(*mirror_.client, mirror_.revision, stop_.get_token());
}

reconcile::Comparison& Reconciler::ComparisonOf(Kind kind) {
  return pairs_[kind] ? static_cast<reconcile::Comparison&>(*pairs_[kind]) : nodes_;
}

absl::Status Reconciler::CompareKinds() {
  // Before any of a first load is sent, so that all of it counts as added.
  for (const KindInfo& info : kKinds) {
    if (first_load_[info.kind]) RETURN_IF_ERROR(ReadServer(info.kind));
  }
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
  if (!first_load_[kind]) RETURN_IF_ERROR(ReadServer(kind));
  RETURN_IF_ERROR(AwaitTables(kind));
  ASSIGN_OR_RETURN(reconcile::Difference difference, ComparisonOf(kind).Finish(stop_.get_token()));
  RETURN_IF_ERROR(Guard(kind, difference));
  const MutexLock lock(mutex_);
  if (is_handed_over_[kind]) difference.others = first_load_[kind]->TakeAll();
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
