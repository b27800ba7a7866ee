#include "server/store/postgres/schema.h"

#include <string>

#include "server/store/errors.h"

namespace mutuals::store::postgres {
namespace {

constexpr uint64_t kSchemaVersion = 1;

// The first key of every advisory lock: "MUTL". The second is 0 for creating the tables, and the
// OID of a table for snapshots, so that graphs in different schemas do not hold each other up.
constexpr uint64_t kLockClass = 0x4d55544c;

// This reads the catalogue as a table, since the cache behind to_regclass can trail a rival's
// commit.
constexpr const char* kCountFormatTables = R"(
  SELECT count(*) FROM pg_tables
  WHERE tablename = 'mutuals_format' AND schemaname = ANY (current_schemas(false)))";

// `log_bytes` counts all that was ever appended and `bytes_before` all before one record, so the
// size of the log is a subtraction. Blobs are compressed already, hence STORAGE EXTERNAL.
constexpr const char* kCreateTables = R"(DO $$ BEGIN
  CREATE TABLE mutuals_format (version bigint NOT NULL);
  CREATE TABLE mutuals_tip (
    history bigint NOT NULL, sequence bigint NOT NULL, stamp bigint NOT NULL,
    log_bytes bigint NOT NULL DEFAULT 0, single boolean PRIMARY KEY DEFAULT true CHECK (single));
  CREATE TABLE mutuals_log (
    sequence bigint PRIMARY KEY, stamp bigint NOT NULL, bytes_before bigint NOT NULL,
    written_at timestamptz NOT NULL DEFAULT clock_timestamp(), blob bytea NOT NULL);
  CREATE TABLE mutuals_snapshot (
    generation bigint PRIMARY KEY, sequence bigint NOT NULL, stamp bigint NOT NULL,
    bytes bigint NOT NULL, written_at timestamptz NOT NULL DEFAULT now(), manifest bytea NOT NULL);
  CREATE TABLE mutuals_chunks (
    generation bigint, number bigint, blob bytea NOT NULL, PRIMARY KEY (generation, number));
  ALTER TABLE mutuals_log ALTER blob SET STORAGE EXTERNAL;
  ALTER TABLE mutuals_chunks ALTER blob SET STORAGE EXTERNAL;
END $$)";

absl::Status CreateTables(Connection& connection) {
  uint64_t found = 0;
  RETURN_IF_ERROR(connection.Run({{"BEGIN"},
                                  {"SELECT pg_advisory_xact_lock($1::int, 0)", {kLockClass}},
                                  {kCountFormatTables, {}, Into(found)}}));
  if (found != 0) return connection.Run({{"COMMIT"}});
  return connection.Run(
      {{kCreateTables}, {"INSERT INTO mutuals_format VALUES ($1)", {kSchemaVersion}}, {"COMMIT"}});
}

// Disconnects the stalled holders of the rows of pg_locks that `condition` picks. One that waits
// for a standby or a disk is not at fault, and is left alone.
absl::Status Evict(Connection& connection, std::string_view condition,
                   std::chrono::milliseconds limit) {
  const std::string sql = fmt::format(R"(
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE granted AND database = datid AND datname = current_database() AND usename = current_user
      AND wait_event_type = 'Client' AND state_change < now() - interval '{} ms' AND {})",
                                      limit.count(), condition);
  return connection.Run({{sql.c_str()}});
}

}  // namespace

absl::Status Connect(Connection& connection) {
  if (connection.is_open()) return absl::OkStatus();
  RETURN_IF_ERROR(connection.Open());
  uint64_t found = 0;
  RETURN_IF_ERROR(connection.Run({{kCountFormatTables, {}, Into(found)}}));
  if (found == 0) RETURN_IF_ERROR(CreateTables(connection));
  return connection.Run({{"SELECT version FROM mutuals_format", {}, [](const Row& row) {
                            const uint64_t version = row.Integer(0);
                            if (version <= kSchemaVersion) return absl::OkStatus();
                            return NewerFormatError("the database", version, kSchemaVersion);
                          }}});
}

absl::Status AwaitTipLock(Connection& connection) {
  RETURN_IF_ERROR(Evict(connection, "relation = 'mutuals_tip'::regclass AND mode = 'RowShareLock'",
                        connection.settings().append_stall_limit));
  return connection.Run({{"SELECT FROM mutuals_tip FOR UPDATE"}});
}

absl::StatusOr<bool> TryLockSnapshots(Connection& connection) {
  RETURN_IF_ERROR(Evict(
      connection, fmt::format("classid = {} AND objid = 'mutuals_snapshot'::regclass", kLockClass),
      connection.settings().snapshot_stall_limit));
  uint64_t locked = 0;
  RETURN_IF_ERROR(connection.Run(
      {{"SELECT pg_try_advisory_lock($1::int, 'mutuals_snapshot'::regclass::int)::int::bigint",
        {kLockClass},
        Into(locked)}}));
  return locked != 0;
}

absl::Status UnlockSnapshots(Connection& connection) {
  return connection.Run({{"SELECT pg_advisory_unlock_all()"}});
}

}  // namespace mutuals::store::postgres
