#include "server/sync/session.h"

#include <spdlog/spdlog.h>

#include "server/client/graph_kind.h"
#include "server/sync/key_lookup.h"
#include "server/sync/server_settings.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;
using reconcile::Phase;

constexpr auto kReconcileInterval = 24h;
// About a gigabyte of them.
constexpr uint64_t kMostWaitingKeys = 50'000'000;
constexpr auto kRepairPollInterval = 10ms;
// How long a batch leaves the log to be flushed by others, and how long it waits in all.
constexpr auto kUrgentFlushWait = 2ms;
constexpr auto kIdleFlushWait = 250ms;
constexpr auto kLongestStreamWait = 1min;
constexpr auto kSkipReportInterval = 1min;

}  // namespace

Session::Session(Follower& follower)
    : follower_(follower),
      database_(follower.config),
      stream_(follower.metrics.skipped_rows),
      sender_(follower.feed, follower.metrics.changes),
      wait_for_visibility_(500us, 50ms),
      batch_retries_(20ms, 1s),
      skipped_rows_reported_(follower.metrics.skipped_rows.value()),
      reconcile_retries_(200ms, 1min) {
  follower_.feed.set_wait_check([this] { return CheckWhileServerIsAway(); });
}

Session::~Session() {
  follower_.feed.set_wait_check({});
  follower_.metrics.is_leading = 0;
  AbandonReconcile({});
}

absl::Status Session::Run() {
  RETURN_IF_ERROR(Start());
  while (true) RETURN_IF_ERROR(Step());
}

absl::Status Session::Start() {
  RETURN_IF_ERROR(Inspect().status());
  ASSIGN_OR_RETURN(const auto stats, CheckServer(follower_.client, follower_.config));
  graph_kind_ = client::KindOf(stats);
  RETURN_IF_ERROR(follower_.feed.AwaitTurn());
  const absl::Status started = stream_.Start(schema_);
  follower_.has_started |= absl::IsAlreadyExists(started) || absl::IsOutOfRange(started);
  RETURN_IF_ERROR(started);
  RETURN_IF_ERROR(follower_.feed.Claim());
  // No change may reach the server ahead of the policy.
  RETURN_IF_ERROR(PrepareServer().status());
  follower_.has_started = true;
  follower_.metrics.is_leading = 1;
  follower_.failures.Clear();
  spdlog::info("following the database as {}", follower_.config.name);
  return absl::OkStatus();
}

absl::StatusOr<v1::GetStatsResponse> Session::PrepareServer() {
  ASSIGN_OR_RETURN(v1::GetStatsResponse stats, follower_.client.Call(&client::Stub::GetStats, {}));
  if (!PolicyDiffers(follower_.config, stats)) return stats;
  RETURN_IF_ERROR(SendPolicy(follower_.config, follower_.client));
  policy_differed_ = true;
  return stats;
}

absl::Status Session::Step() {
  TakeRepairs();
  Spool due = sender_.TakeDueKeys();
  needs_batch_ |= !due.empty();
  keys_.Splice(std::move(due));

  ASSIGN_OR_RETURN(const bool has_keys, stream_.AwaitKeys(TimeToWait()));
  const bool is_urgent = has_keys || needs_batch_ || !keys_.empty();
  if (is_urgent || Clock::now() >= next_batch_) {
    absl::StatusOr<reconcile::ChangeSet> changes = ReadBatch(is_urgent);
    if (!changes.ok()) return Recover(changes.status());
    RETURN_IF_ERROR(sender_.Send(*std::move(changes), CurrentAsOf()));
    needs_batch_ = false;
    next_batch_ = Clock::now() + FeedWriter::kHeartbeat;
    batch_retries_.Reset();
    ReportSkippedRows();
    MaybeStartReconcile();
  }
  return SendRepairs();
}

Clock::duration Session::TimeToWait() {
  if (needs_batch_ || (reconcile_ && !reconcile_->progress.changes.empty(EndOfRepairs())))
    return {};
  if (!keys_.empty()) return wait_for_visibility_.Next();
  return reconcile_ ? kRepairPollInterval : next_batch_ - Clock::now();
}

absl::StatusOr<bool> Session::Inspect() {
  ASSIGN_OR_RETURN(Preflight found, RunPreflight(database_, follower_.config, Purpose::kFollow));
  if (found.schema.is_standby) {
    return absl::UnavailableError("the database is a standby; waiting for a primary");
  }
  follower_.metrics.setup_problems = found.problems.size();
  RETURN_IF_ERROR(found.Check(follower_.has_started ? Problem::Severity::kFatal
                                                    : Problem::Severity::kRefusesStart));
  if (std::exchange(follower_.judged_fingerprint, found.schema.fingerprint) !=
      found.schema.fingerprint) {
    for (const Problem& problem : found.problems) spdlog::warn("{}", problem.Describe());
  }
  if (schema_ && found.schema.fingerprint == schema_->fingerprint) return false;
  schema_ = std::make_shared<const Schema>(std::move(found.schema));
  return true;
}

// The stream and its keys outlast a failed batch, since only they know which removals were the
// application's own.
absl::Status Session::Recover(absl::Status cause) {
  database_.Close();
  needs_batch_ = true;
  absl::StatusOr<bool> is_altered = std::move(cause);
  do {
    if (absl::IsInternal(is_altered.status())) return is_altered.status();
    follower_.failures.Note(is_altered.status());
    follower_.client.Pause(batch_retries_.Next());
    RETURN_IF_ERROR(stream_.AwaitKeys({}).status());
    // Only a write finds out whether the cause is a server that has lost writes.
    RETURN_IF_ERROR(sender_.Send({}, std::nullopt));
    is_altered = Inspect();
  } while (absl::IsUnavailable(is_altered.status()) || absl::IsAborted(is_altered.status()));
  RETURN_IF_ERROR(is_altered.status());
  if (!*is_altered) return absl::OkStatus();

  // A new partition or a rewritten table may hold blocks that the stream never carried.
  follower_.failures.Clear();
  sender_.set_lacks_protections(true);
  incomplete_since_ = std::min(incomplete_since_, last_batch_);
  AbandonReconcile({});
  return stream_.SetSchema(schema_);
}

// The stream is not worth any harm to the database, or any amount of disk.
absl::Status Session::CheckWhileServerIsAway() {
  if (stream_.key_count() > kMostWaitingKeys) {
    return absl::UnavailableError("too many changes are waiting; a reconcile will find them");
  }
  absl::StatusOr<Preflight> found = RunPreflight(database_, follower_.config, Purpose::kFollow);
  return found.ok() ? found->Check(Problem::Severity::kFatal) : absl::OkStatus();
}

absl::StatusOr<reconcile::ChangeSet> Session::ReadBatch(bool is_urgent) {
  ASSIGN_OR_RETURN(const Snapshot snapshot,
                   database_.BeginSnapshot(*schema_, Database::Access::kByKey));
  RETURN_IF_ERROR(AwaitStream(snapshot, is_urgent));
  keys_.Splice(stream_.TakeKeys());

  KeyLookup lookup(database_, *schema_, mirror(), reconcile_ ? &reconcile_->looked_up : nullptr);
  Spool not_yet_visible;
  RETURN_IF_ERROR(keys_.ForEach([&](const Spool::Record& record) {
    const Key key = Key::From(record);
    if (!snapshot.Includes(key.xid)) return key.AppendTo(not_yet_visible);
    wait_for_visibility_.Reset();
    if (!key.first.empty()) return lookup.Add(key);
    NoteMissingKey(key);
    return absl::OkStatus();
  }));
  ASSIGN_OR_RETURN(reconcile::ChangeSet changes, lookup.Finish());
  RETURN_IF_ERROR(database_.End());
  keys_ = std::move(not_yet_visible);
  last_batch_ = snapshot.time;
  return changes;
}

absl::Status Session::AwaitStream(const Snapshot& snapshot, bool is_urgent) {
  const Clock::time_point give_up_at = Clock::now() + kLongestStreamWait;
  for (Backoff wait(is_urgent ? kUrgentFlushWait : kIdleFlushWait, kIdleFlushWait);
       Clock::now() < give_up_at;) {
    ASSIGN_OR_RETURN(const bool passed, stream_.AwaitPosition(snapshot.log_position, wait.Next()));
    if (passed) return absl::OkStatus();
    RETURN_IF_ERROR(database_.HurryStreamTo(snapshot));
  }
  return absl::UnavailableError("the replication stream is over a minute behind");
}

void Session::NoteMissingKey(const Key& key) {
  reconcile_due_ = {};
  incomplete_since_ = std::min(incomplete_since_, last_batch_);
  if (key.cause == Key::Cause::kUnknownTable) return;
  if (key.cause == Key::Cause::kUnidentifiedRow) return follower_.expected.Add(key.kind, 1);
  for (const KindInfo& info : kKinds) {
    // Every pair goes with its users.
    if (key.kind == info.kind || key.kind == Kind::kNodes) {
      follower_.expected.Add(info.kind, ExpectedRemovals::kAll);
    }
  }
}

// Nothing until the first reconcile has ended.
std::optional<graph::Time> Session::CurrentAsOf() const {
  const graph::Time time = std::min(
      {last_batch_, incomplete_since_, reconcile_ ? reconcile_->mends_since : last_batch_});
  return time == graph::Time() ? std::nullopt : std::optional(time);
}

void Session::ReportSkippedRows() {
  const uint64_t skipped = follower_.metrics.skipped_rows.value();
  if (skipped == skipped_rows_reported_ || Clock::now() < next_skip_report_) return;
  spdlog::warn("changed rows {}: {}", kWhySkipped, skipped - skipped_rows_reported_);
  skipped_rows_reported_ = skipped;
  next_skip_report_ = Clock::now() + kSkipReportInterval;
}

// Only straight after a batch, which has brought whatever explains the removals that it will find.
void Session::MaybeStartReconcile() {
  if (Clock::now() < std::max(reconcile_due_, earliest_reconcile_)) return;
  // One that waits for room on the server must not hold up the erasures that the next will find.
  if (reconcile_ && !(reconcile_->progress.is_done && sender_.is_server_full())) return;
  AbandonReconcile({});
  const absl::StatusOr<v1::GetStatsResponse> stats = PrepareServer();
  if (!stats.ok()) return follower_.failures.Note(stats.status());
  reconcile_due_ = Clock::now() + kReconcileInterval;
  const ExpectedRemovals expected = std::exchange(follower_.expected, {});
  reconcile_ = {std::make_unique<Reconciler>(schema_, mirror(), *stats, expected), expected,
                std::exchange(incomplete_since_, graph::Time::max())};
}

void Session::TakeRepairs() {
  if (!reconcile_) return;
  Reconciler::Progress& progress = reconcile_->progress;
  if (!progress.is_done) {
    const absl::StatusOr<bool> has_repairs = reconcile_->reconciler->Update(progress);
    if (!has_repairs.ok()) {
      follower_.failures.Note(Annotate("a reconcile will be tried again", has_repairs.status()));
      return AbandonReconcile(reconcile_retries_.Next());
    }
    // Its snapshot is ahead of the stream too.
    needs_batch_ |= *has_repairs;
  }
  follower_.observer.on_progress(reconcile_->reconciler->rows_read(), reconcile_->repairs_sent);
  if (progress.has_all_protections && progress.changes.empty(Phase::kRemove)) {
    sender_.set_lacks_protections(false);
  }
  if (progress.is_done && progress.changes.empty() && !needs_batch_) FinishReconcile();
}

Phase Session::EndOfRepairs() const {
  return std::min(sender_.first_held(), reconcile_->progress.first_unready());
}

absl::Status Session::SendRepairs() {
  if (!reconcile_ || needs_batch_) return absl::OkStatus();
  std::vector<Spool> writes = reconcile_->progress.changes.TakeWritesOfOnePhase(EndOfRepairs());
  for (Spool& repairs : writes) {
    reconcile_->repairs_sent += repairs.size();
    if (reconcile_->looked_up.empty()) continue;
    RETURN_IF_ERROR(std::exchange(repairs, {}).ForEach([&](const Spool::Record& repair) {
      const Key key = Key::Of(reconcile::Change(repair));
      if (!reconcile_->looked_up.MayContain(key)) return repairs.Append(repair);
      needs_batch_ = true;
      return key.AppendTo(keys_);
    }));
  }
  return sender_.SendWrites(writes);
}

void Session::FinishReconcile() {
  Summary summary = std::move(reconcile_->progress.summary);
  summary.policy_differed = std::exchange(policy_differed_, false);
  earliest_reconcile_ = EarliestReconcileAfter(reconcile_->began);
  reconcile_.reset();
  reconcile_retries_.Reset();
  needs_batch_ = true;
  skipped_rows_reported_ += summary.skipped_rows;
  follower_.metrics.Record(summary);
  follower_.observer.on_reconciled(summary);
  if (const absl::Status withheld = summary.CheckNothingWithheld(); !withheld.ok()) {
    follower_.failures.Note(withheld);
  }
}

// Another takes its place after `pause`.
void Session::AbandonReconcile(Clock::duration pause) {
  if (reconcile_) {
    incomplete_since_ = std::min(incomplete_since_, reconcile_->mends_since);
    for (const KindInfo& info : kKinds) {
      follower_.expected.Add(info.kind, reconcile_->expected[info.kind]);
    }
  }
  reconcile_.reset();
  reconcile_due_ = {};
  earliest_reconcile_ = Clock::now() + pause;
}

}  // namespace mutuals::sync
