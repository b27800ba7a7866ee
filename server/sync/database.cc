#include "server/sync/database.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "server/base/wall_clock.h"
#include "server/reconcile/comparison.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;

constexpr auto kGiveWayInterval = 100ms;
constexpr size_t kFetchBytes = 96 << 10;
constexpr size_t kFirstFetchRows = 200;

// These last until the transaction ends, so they are safe behind a pooler. With row security off, a
// query that would hide rows fails instead.
const std::string kConfigure = fmt::format(R"(
  SELECT pg_backend_pid()::bigint, count(set_config(name, value, true)) FROM (VALUES
    ('client_encoding', {}),
    ('row_security', 'off'),
    ('idle_in_transaction_session_timeout', '3s'),
    ('client_connection_check_interval', CASE WHEN version() ~ 'linux' THEN '100' ELSE '0' END),
    ('tcp_user_timeout', '10000'),
    ('statement_timeout', '0'),
    ('transaction_timeout', '0'),
    ('jit', 'off'),
    ('cursor_tuple_fraction', '1'),
    ('work_mem', '64MB'),
    ('enable_seqscan', $1)) AS settings (name, value)
  WHERE current_setting(name, true) IS NOT NULL)",
                                           kClientEncoding);

const std::string kFingerprint = fmt::format(R"(
  SELECT concat({}, {}, current_setting('synchronous_standby_names'),
    ARRAY(SELECT (oid, relname, relnamespace, relfilenode, relreplident, row_security_active(oid))
          FROM pg_class WHERE oid = ANY ($2::oid[]) ORDER BY oid),
    ARRAY(SELECT (attname, atttypid, atttypmod) FROM pg_attribute
          WHERE attrelid = ANY ($2::oid[]) AND attnum > 0 ORDER BY attrelid, attnum),
    ARRAY(SELECT (inhrelid, xmin) FROM pg_inherits WHERE inhparent = ANY ($2::oid[]) ORDER BY inhrelid),
    ARRAY(SELECT indexrelid FROM pg_index
          WHERE indrelid = ANY ($2::oid[]) AND indisprimary ORDER BY 1),
    ARRAY(SELECT (p.xmin, r.oid) FROM pg_publication p
          LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid WHERE pubname = $1 ORDER BY r.oid)))",
                                             kServerId, kSlotKeepsTooMuch);

// The place in the log is read after the snapshot was taken.
constexpr char kReadSnapshot[] = R"(
  SELECT CASE WHEN NOT pg_is_in_recovery() THEN (pg_current_wal_insert_lsn() - '0/0')::bigint END,
         txid_snapshot_xmax(txid_current_snapshot()))";
constexpr char kReadRunning[] = "SELECT txid_snapshot_xip(txid_current_snapshot())";

constexpr char kIsInTheWay[] = R"(
  SELECT FROM pg_locks
  WHERE locktype = 'relation' AND NOT granted AND $1::int = ANY (pg_blocking_pids(pid)))";

// A commit flushes the log, and an empty message is the least that one can hold.
constexpr char kFlushLog[] = R"(
  SELECT set_config('synchronous_commit', 'local', true),
         pg_logical_emit_message(true, 'mutuals', ''::text)
  WHERE pg_current_wal_flush_lsn() - '0/0' < $1)";

// A table that is rewritten after a snapshot looks empty in it, so the locks must come first.
std::string LockStatement(const Schema& schema) {
  std::set<std::string> names;
  for (const Table& table : schema.tables) {
    const bool is_lockable =
        std::string_view("rpv").find(table.parts.front().kind) != std::string_view::npos;
    if (is_lockable) names.insert(table.name());
  }
  return names.empty() ? "" : fmt::format("LOCK {} IN ACCESS SHARE MODE", fmt::join(names, ", "));
}

}  // namespace

absl::Status ConnectOrExplain(const std::string& url, absl::FunctionRef<absl::Status()> connect) {
  absl::Status status = connect();
  if (status.ok() || !pq::Connection::IsUp(url)) return status;
  status = connect();  // It may have come up just now.
  if (status.ok() || !pq::Connection::IsUp(url)) return status;
  return absl::FailedPreconditionError(status.message());
}

bool Snapshot::Includes(uint32_t xid) const {
  // Transaction ids wrap around, but those that matter are close together.
  return xid == 0 || (static_cast<int32_t>(xid - first_unfinished) < 0 &&
                      !std::ranges::binary_search(running, xid));
}

Database::Database(const Config& config, std::stop_token stop)
    : config_(config),
      stop_(std::move(stop)),
      reader_([this](auto /*silent_for*/) { return CheckIsInTheWay(); }),
      helper_([this](auto /*silent_for*/) { return reconcile::CheckStop(stop_); }) {}

void Database::Close() {
  reader_.Close();
  helper_.Close();
  process_ = 0;
}

absl::Status Database::Connect(pq::Connection& connection) const {
  if (connection.is_open()) return absl::OkStatus();
  const std::string& url = config_.database;
  if (connection.Connect(url, {{"target_session_attrs", "primary"}}).ok()) return absl::OkStatus();
  return ConnectOrExplain(url, [&] { return connection.Connect(url, {}); });
}

absl::Status Database::Begin(const std::string& lock, Access access, pq::Statements first_reads) {
  RETURN_IF_ERROR(Connect(reader_));
  // Only SELECT takes the snapshot. The wait is too short to make the application lose a deadlock.
  pq::Statements statements = {{"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"},
                               {"SET LOCAL lock_timeout = '200ms'"}};
  if (!lock.empty()) statements.push_back({lock.c_str()});
  statements.push_back({kConfigure.c_str(),
                        {pq::Text{access == Access::kAllRows ? "on" : "off"}},
                        pq::Into(process_)});
  std::ranges::move(first_reads, std::back_inserter(statements));
  next_check_ = Clock::now() + kGiveWayInterval;
  return Run(statements);
}

absl::Status Database::BeginInspection() { return Begin("", Access::kAllRows, {}); }

absl::StatusOr<Snapshot> Database::BeginSnapshot(const Schema& schema, Access access) {
  Snapshot snapshot = {WallClockNow()};
  const auto read_bounds = [&](const pq::Row& row) {
    snapshot.log_position = row.Integer(0);
    snapshot.first_unfinished = row.Integer(1);
    return absl::OkStatus();
  };
  const auto read_running = [&](const pq::Row& row) {
    snapshot.running.push_back(row.Integer(0));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Begin(LockStatement(schema), access,
                        {{kReadSnapshot, {}, read_bounds}, {kReadRunning, {}, read_running}}));
  std::ranges::sort(snapshot.running);
  ASSIGN_OR_RETURN(const std::string fingerprint, ReadFingerprint(schema));
  if (fingerprint == schema.fingerprint) return snapshot;
  Close();
  return absl::AbortedError("the tables have been altered");
}

absl::Status Database::End() {
  process_ = 0;
  return Run({{"COMMIT"}});
}

absl::Status Database::Query(const std::string& sql, pq::Parameters parameters, pq::RowSink sink) {
  return Run({{sql.c_str(), std::move(parameters), std::move(sink), /*is_bounded=*/true}});
}

absl::Status Database::Scan(const std::string& sql, pq::Parameters parameters,
                            const pq::RowSink& sink) {
  const std::string declare = "DECLARE mutuals NO SCROLL CURSOR FOR " + sql;
  pq::Statements statements = {{"CLOSE ALL"}, {declare.c_str(), std::move(parameters)}};
  for (size_t wanted = kFirstFetchRows;; statements.clear()) {
    size_t rows = 0;
    size_t row_bytes = 0;
    const auto take = [&](const pq::Row& row) {
      if (rows++ % kFirstFetchRows == 0) row_bytes = std::max(row_bytes, row.wire_bytes());
      return sink(row);
    };
    const std::string fetch = fmt::format("FETCH {} FROM mutuals", wanted);
    statements.push_back({fetch.c_str(), {}, take, /*is_bounded=*/true});
    RETURN_IF_ERROR(Run(statements));
    if (rows < wanted) return absl::OkStatus();
    wanted = kFetchBytes / row_bytes + 1;
  }
}

absl::StatusOr<std::string> Database::ReadFingerprint(const Schema& schema) {
  std::string fingerprint;
  RETURN_IF_ERROR(Query(kFingerprint, {pq::Text{config_.name}, pq::Text{schema.Oids().text()}},
                        pq::Into(fingerprint)));
  return fingerprint;
}

absl::Status Database::GiveWay() {
  absl::Status status = CheckIsInTheWay();
  if (!status.ok()) Close();
  return status;
}

absl::Status Database::HurryStreamTo(const Snapshot& snapshot) {
  RETURN_IF_ERROR(Query("SELECT"));
  return RunAside({{"BEGIN READ WRITE"}, {kFlushLog, {snapshot.log_position}}, {"COMMIT"}});
}

absl::Status Database::Run(const pq::Statements& statements) {
  absl::Status status = CheckIsInTheWay();
  if (status.ok()) status = reader_.Run(statements);
  if (status.ok()) return status;
  Close();
  if (pq::SqlState(status) != pq::kLockNotAvailable) return status;
  return absl::AbortedError("another session has a table locked");
}

absl::Status Database::RunAside(const pq::Statements& statements) {
  RETURN_IF_ERROR(Connect(helper_));
  return helper_.Run(statements);
}

absl::Status Database::CheckIsInTheWay() {
  RETURN_IF_ERROR(reconcile::CheckStop(stop_));
  if (process_ == 0 || Clock::now() < next_check_) return absl::OkStatus();
  next_check_ = Clock::now() + kGiveWayInterval;
  return RunAside({{kIsInTheWay, {process_}, [](const pq::Row& /*waiter*/) {
                      return absl::AbortedError("gave way to a session that alters a table");
                    }}});
}

}  // namespace mutuals::sync
