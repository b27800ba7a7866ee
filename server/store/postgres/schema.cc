#include "server/store/postgres/schema.h"

#include <absl/cleanup/cleanup.h>

#include <utility>

#include "server/store/errors.h"
#include "server/store/postgres/locks.h"
#include "server/store/postgres/search_path.h"

namespace mutuals::store::postgres {
namespace {

constexpr uint64_t kSchemaVersion = 1;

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

// This reads the catalogue as a table, since the cache behind to_regclass can trail a rival's
// commit. A dump adds a table's key only once it has loaded the rows.
constexpr const char* kSelectTables = R"(
  SELECT count(*) FILTER (WHERE tablename <> 'mutuals_restoring'),
         count(*) FILTER (WHERE hasindexes OR tablename = 'mutuals_format'),
         count(*) FILTER (WHERE tablename = 'mutuals_restoring')
  FROM pg_tables WHERE schemaname = current_schema() AND tablename IN ('mutuals_format',
    'mutuals_tip', 'mutuals_log', 'mutuals_snapshot', 'mutuals_chunks', 'mutuals_restoring'))";

struct Tables {
  static constexpr uint64_t kAll = 5;

  uint64_t present = 0;
  uint64_t loaded = 0;
  // A table with no columns marks the schema from the start of a restore to its end.
  bool restoring = false;
};

Statement SelectInto(Tables& tables) {
  return {kSelectTables, {}, [&tables](const Row& row) {
            tables = {row.Integer(0), row.Integer(1), row.Integer(2) != 0};
            return absl::OkStatus();
          }};
}

absl::Status CheckTables(Connection& connection) {
  Tables tables;
  RETURN_IF_ERROR(connection.Read({SelectInto(tables)}));
  if (tables.present == 0) return EmptyStoreError();
  uint64_t version = 0;
  if (tables.loaded == Tables::kAll) {
    RETURN_IF_ERROR(connection.Read({{"SELECT version FROM mutuals_format", {}, Into(version)}}));
  }
  if (version > kSchemaVersion) return NewerFormatError("the database", version, kSchemaVersion);
  if (version != 0) return absl::OkStatus();
  return Error(Code::kFailedPrecondition,
               "Mutuals' tables are incomplete, as they are while a dump is being loaded; let that "
               "finish, or drop them and restore again");
}

Statements CreateTables() {
  return {{kCreateTables}, {"INSERT INTO mutuals_format VALUES ($1)", {kSchemaVersion}}};
}

}  // namespace

absl::Status Schema::Connect(Connection& connection) {
  if (connection.is_open() && !connection.should_reopen()) return absl::OkStatus();
  RETURN_IF_ERROR(Open(connection));
  absl::Status status = CheckTables(connection);
  // So that the next call checks again.
  if (!status.ok()) connection.Close();
  return status;
}

absl::Status Schema::ConnectAndCreate(Connection& connection) {
  if (absl::Status status = Connect(connection); !absl::IsNotFound(status)) return status;
  const absl::Status created = ChangeEmptyStore(connection, [&](bool has_tables, bool) {
    return connection.Commit(has_tables ? Statements() : CreateTables());
  });
  return created.ok() || absl::IsAborted(created) ? Connect(connection) : created;
}

absl::Status Schema::CreateGraph(Connection& connection, const Position& position,
                                 const ManifestFor& manifest) {
  return ChangeEmptyStore(connection, [&](bool has_tables, bool restoring) {
    // A new graph commits together with its tables, so empty ones are waiting for another.
    if (restoring || has_tables) {
      return AwaitsRestoreError(
          fmt::format("drop every table named mutuals_* from the schema {}", name()));
    }
    RETURN_IF_ERROR(connection.Run(CreateTables()));
    RETURN_IF_ERROR(connection.Run(BeginHistory(position)));
    uint64_t instance = 0;
    RETURN_IF_ERROR(connection.Run({SelectInstance(instance)}));
    return connection.Commit(ReplaceSnapshot(/*generation=*/1, position, 0, manifest(instance)));
  });
}

absl::Status Schema::AwaitRestore(Connection& connection) {
  return ChangeEmptyStore(connection, [&](bool /*has_tables*/, bool restoring) {
    return connection.Commit(restoring ? Statements()
                                       : Statements{{"CREATE TABLE mutuals_restoring ()"}});
  });
}

std::string Schema::name() const {
  const MutexLock lock(mutex_);
  return name_;
}

absl::Status Schema::Open(Connection& connection) {
  RETURN_IF_ERROR(connection.Open());
  if (name().empty()) {
    absl::StatusOr<std::string> chosen = ChooseSchema(connection);
    if (!chosen.ok()) connection.Close();
    RETURN_IF_ERROR(chosen.status());
    const MutexLock lock(mutex_);
    if (name_.empty()) name_ = *std::move(chosen);
  }
  connection.UseSchema(name());
  return absl::OkStatus();
}

absl::Status Schema::ChangeEmptyStore(Connection& connection, const Change& change) {
  const absl::Status connected = Connect(connection);
  RETURN_IF_ERROR(absl::IsNotFound(connected) ? Open(connection) : connected);
  // Closing rolls back what was not committed, and has the next call check the tables.
  const absl::Cleanup close = [&] { connection.Close(); };

  Tables tables;
  std::string role;
  RETURN_IF_ERROR(connection.Begin(
      {LockCreation(), SelectInto(tables), {"SELECT quote_ident(current_user)", {}, Into(role)}}));
  if (tables.present != 0) {
    uint64_t tips = 0;
    RETURN_IF_ERROR(connection.Run({{"SELECT count(*) FROM mutuals_tip", {}, Into(tips)}}));
    if (tips != 0) return NotEmptyError();
  }
  absl::Status status = change(tables.present != 0, tables.restoring);
  if (!absl::IsPermissionDenied(status)) return status;
  return Error(status.code(), "{}; have an administrator run: GRANT CREATE ON SCHEMA {} TO {}",
               MessageOf(status), name(), role);
}

// A failover or a restore of the cluster changes the server's start time. Copying the database
// changes the table's file, and loading a dump changes the transaction that wrote the format's row.
Statement SelectInstance(uint64_t& instance) {
  return {R"(SELECT sha256(concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()),
                                     pg_relation_filepath('mutuals_tip'),
                                     (SELECT max(xmin::text) FROM mutuals_format))::bytea))",
          {},
          Into(instance)};
}

Statements BeginHistory(const Position& position) {
  return {{"INSERT INTO mutuals_tip (history, sequence, stamp) VALUES ($1, $2, $3)",
           {position.history, position.sequence, position.stamp}},
          {"DROP TABLE IF EXISTS mutuals_restoring"}};
}

Statements ReplaceSnapshot(uint64_t generation, const Position& position, uint64_t chunk_bytes,
                           std::string_view manifest) {
  return {
      {"DELETE FROM mutuals_snapshot"},
      {R"(INSERT INTO mutuals_snapshot (generation, sequence, stamp, bytes, manifest)
              VALUES ($1, $2, $3, $4, $5))",
       {generation, position.sequence, position.stamp, chunk_bytes + manifest.size(), manifest}}};
}

}  // namespace mutuals::store::postgres
