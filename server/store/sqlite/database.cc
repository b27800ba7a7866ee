#include "server/store/sqlite/database.h"

#include <sqlite3.h>

#include <absl/cleanup/cleanup.h>

#include "server/store/sqlite/file.h"

#include "server/store/errors.h"

namespace mutuals::store::sqlite {
namespace {

int Bind(sqlite3_stmt* statement, int index, uint64_t value) {
  return sqlite3_bind_int64(statement, index, static_cast<int64_t>(value));
}

int Bind(sqlite3_stmt* statement, int index, std::string_view value) {
  // A null pointer would bind NULL.
  const char* data = value.empty() ? "" : value.data();
  return sqlite3_bind_blob64(statement, index, data, value.size(), SQLITE_STATIC);
}

// The errno of the last failed operation on the WAL. sqlite3_system_errno is not set by a COMMIT.
int WalErrno(sqlite3* connection) {
  sqlite3_file* wal = nullptr;
  int error_number = 0;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal);
  if (wal && wal->pMethods) {
    wal->pMethods->xFileControl(wal, SQLITE_FCNTL_LAST_ERRNO, &error_number);
  }
  return error_number;
}

}  // namespace

absl::Status DamagedDatabaseError(std::string_view cause) {
  return WithRemedy(Error(Code::kDataLoss, "the database is damaged ({})", cause));
}

uint64_t Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::filesystem::path& path) {
  std::unique_ptr<Database> database(new Database);
  // The "./" keeps a relative path that starts with "file:" from being read as a URI.
  RETURN_IF_ERROR(
      database->Check(sqlite3_open_v2(("." / path).c_str(), &database->connection_,
                                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr)));
  sqlite3_db_config(database->connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  RETURN_IF_ERROR(database->Script("PRAGMA locking_mode = EXCLUSIVE"));
  return database;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

absl::Status Database::Script(const std::string& sql) {
  return Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Database::Run(std::string_view sql, Parameters parameters, const RowSink& sink) {
  ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
  const absl::Cleanup reset = [statement] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  int index = 0;
  for (const auto& parameter : parameters) {
    RETURN_IF_ERROR(
        Check(std::visit([&](auto value) { return Bind(statement, ++index, value); }, parameter)));
  }
  int result = SQLITE_OK;
  while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
    if (sink) RETURN_IF_ERROR(sink(Row(statement)));
  }
  return Check(result);
}

absl::StatusOr<uint64_t> Database::Integer(std::string_view sql, Parameters parameters) {
  uint64_t value = 0;
  RETURN_IF_ERROR(Run(sql, parameters, [&](const Row& row) {
    value = row.Integer(0);
    return absl::OkStatus();
  }));
  return value;
}

absl::Status Database::Transact(const std::function<absl::Status()>& body) {
  const absl::Cleanup roll_back = [this] {
    if (!sqlite3_get_autocommit(connection_)) Run("ROLLBACK").IgnoreError();
  };
  RETURN_IF_ERROR(Run("BEGIN"));
  RETURN_IF_ERROR(body());
  absl::Status committed = Run("COMMIT");
  // If there was no room to write the last frame, the commit is certainly absent.
  if (!committed.ok() && !absl::IsResourceExhausted(committed)) commit_in_doubt_ = true;
  return committed;
}

absl::Status Database::EraseFailedCommit() {
  if (!commit_in_doubt_) return absl::OkStatus();
  // Any commit overwrites the failed one's first frame, which breaks its chain of checksums.
  ASSIGN_OR_RETURN(const uint64_t version, Integer("PRAGMA user_version"));
  RETURN_IF_ERROR(Script(fmt::format("PRAGMA user_version = {}", version)));
  commit_in_doubt_ = false;
  return absl::OkStatus();
}

absl::Status Database::Checkpoint() { return Script("PRAGMA wal_checkpoint(TRUNCATE)"); }

void Database::CheckpointOnClose() {
  sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

absl::Status Database::Check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return absl::OkStatus();
  const std::string message = sqlite3_errmsg(connection_);
  const int cause = sqlite3_extended_errcode(connection_);
  if (result == SQLITE_FULL ||
      (cause == SQLITE_IOERR_WRITE &&
       (IsOutOfSpace(sqlite3_system_errno(connection_)) || IsOutOfSpace(WalErrno(connection_))))) {
    return Error(Code::kResourceExhausted, "the data directory's disk is full; free some space");
  }
  switch (result) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_CONSTRAINT:
    case SQLITE_ERROR:  // The statements are fixed, so the schema is what is wrong.
      return DamagedDatabaseError(message);
    case SQLITE_BUSY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
    case SQLITE_READONLY:
      return Error(Code::kFailedPrecondition, "cannot use the database: {}", message);
    default:
      return Error(Code::kUnavailable, "the database failed: {} (SQLite code {})", message, cause);
  }
}

absl::StatusOr<sqlite3_stmt*> Database::Prepare(std::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second;
  sqlite3_stmt* statement = nullptr;
  RETURN_IF_ERROR(Check(sqlite3_prepare_v3(connection_, sql.data(), static_cast<int>(sql.size()),
                                           SQLITE_PREPARE_PERSISTENT, &statement, nullptr)));
  statements_.emplace(sql, statement);
  return statement;
}

}  // namespace mutuals::store::sqlite
