#include "server/store/sqlite/tables.h"

#include <chrono>

#include "server/store/errors.h"

namespace mutuals::store::sqlite {
namespace {

constexpr uint64_t kApplicationId = 0x4d55544c;  // "MUTL"
constexpr uint64_t kSchemaVersion = 1;

// A step of trimming costs about as much as writing one chunk, in either large rows or small ones.
constexpr uint64_t kStepBytes = 512 << 10;
constexpr uint64_t kStepRows = 1024;

constexpr std::string_view kSchema = R"(
  CREATE TABLE snapshot (
    sequence INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, history INTEGER NOT NULL,
    unix_ms INTEGER NOT NULL, bytes INTEGER NOT NULL, manifest BLOB NOT NULL);
  CREATE TABLE chunks (number INTEGER PRIMARY KEY, blob BLOB NOT NULL);
  CREATE TABLE spare_chunks (number INTEGER PRIMARY KEY, blob BLOB NOT NULL);
  CREATE TABLE log (sequence INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, blob BLOB NOT NULL);
  CREATE TABLE spare_log (sequence INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, blob BLOB NOT NULL);
)";

Database::RowSink FirstColumnTo(const BlobSink& sink) {
  return [&sink](const Row& row) { return sink(row.Bytes(0)); };
}

std::chrono::milliseconds UnixTime() {
  return std::chrono::floor<std::chrono::milliseconds>(
      std::chrono::system_clock::now().time_since_epoch());
}

std::string SwapWithSpare(std::string_view table) {
  return fmt::format(
      "ALTER TABLE {0} RENAME TO swapping; ALTER TABLE spare_{0} RENAME TO {0};"
      "ALTER TABLE swapping RENAME TO spare_{0};",
      table);
}

}  // namespace

absl::StatusOr<bool> Tables::Inspect() {
  ASSIGN_OR_RETURN(const uint64_t application, database_->Integer("PRAGMA application_id"));
  ASSIGN_OR_RETURN(const uint64_t version, database_->Integer("PRAGMA user_version"));
  ASSIGN_OR_RETURN(const uint64_t tables, database_->Integer("SELECT count(*) FROM sqlite_schema"));
  if (application == 0 && tables == 0) return false;
  if (application != kApplicationId || version == 0) {
    return DamagedDatabaseError("its header is not that of a Mutuals store");
  }
  if (version > kSchemaVersion) return NewerFormatError("the database", version, kSchemaVersion);
  // Blobs have checksums, but the pages that link them have none, and a later write would spread
  // damage there to data that is still whole.
  RETURN_IF_ERROR(database_->Run("PRAGMA quick_check(1)", {}, [](const Row& row) {
    if (row.Bytes(0) == "ok") return absl::OkStatus();
    return DamagedDatabaseError("it fails SQLite's quick_check");
  }));
  return true;
}

absl::Status Tables::Prepare() {
  RETURN_IF_ERROR(database_->Script("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"));
  ASSIGN_OR_RETURN(const uint64_t version, database_->Integer("PRAGMA user_version"));
  if (version != 0) return absl::OkStatus();
  // With auto_vacuum every commit gives back the pages that it frees, so none is ever kept.
  RETURN_IF_ERROR(database_->Script("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL"));
  return database_->Transact([&] {
    return database_->Script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                         kSchema, kApplicationId, kSchemaVersion));
  });
}

absl::StatusOr<std::optional<Position>> Tables::Tip() {
  std::optional<Position> tip;
  RETURN_IF_ERROR(database_->Run(
      R"(SELECT history, last.sequence, last.stamp FROM snapshot, (
           SELECT sequence, stamp FROM log UNION ALL
           SELECT sequence, stamp FROM spare_log UNION ALL
           SELECT sequence, stamp FROM snapshot ORDER BY sequence DESC LIMIT 1) AS last)",
      {}, [&](const Row& row) {
        tip = {row.Integer(0), row.Integer(1), row.Integer(2)};
        return absl::OkStatus();
      }));
  return tip;
}

absl::StatusOr<bool> Tables::Holds(const Position& position) {
  ASSIGN_OR_RETURN(const uint64_t found,
                   database_->Integer(
                       R"(SELECT 1 FROM snapshot WHERE history = ?1 AND sequence <= ?2 AND ?3 IN (
                            SELECT stamp FROM log WHERE sequence = ?2 UNION ALL
                            SELECT stamp FROM spare_log WHERE sequence = ?2 UNION ALL
                            SELECT stamp FROM snapshot WHERE sequence = ?2))",
                       {position.history, position.sequence, position.stamp}));
  return found != 0;
}

absl::StatusOr<std::optional<Usage>> Tables::SnapshotUsage() {
  std::optional<Usage> usage;
  RETURN_IF_ERROR(
      database_->Run("SELECT sequence, unix_ms, bytes FROM snapshot", {}, [&](const Row& row) {
        const std::chrono::milliseconds written(row.Integer(1));
        usage = {row.Integer(0), UnixTime() - written, row.Integer(2)};
        return absl::OkStatus();
      }));
  return usage;
}

absl::StatusOr<uint64_t> Tables::LogBytes() {
  return database_->Integer(R"(
      SELECT (SELECT total(length(blob)) FROM log) + (SELECT total(length(blob)) FROM spare_log))");
}

absl::Status Tables::ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk) {
  RETURN_IF_ERROR(database_->Run("SELECT manifest FROM snapshot", {}, FirstColumnTo(manifest)));
  return database_->Run("SELECT blob FROM chunks ORDER BY number", {}, FirstColumnTo(chunk));
}

absl::Status Tables::ReadLog(uint64_t after, const BlobSink& record) {
  return database_->Run(
      R"(SELECT blob, sequence FROM log WHERE sequence > ?1 UNION ALL
         SELECT blob, sequence FROM spare_log WHERE sequence > ?1 ORDER BY sequence)",
      {after}, FirstColumnTo(record));
}

absl::Status Tables::Append(const Record& record) {
  return database_->Transact([&] {
    return database_->Run("INSERT INTO log VALUES (?, ?, ?)",
                          {record.position.sequence, record.position.stamp, record.blob});
  });
}

absl::Status Tables::AddChunk(std::string_view blob) {
  return database_->Transact(
      [&] { return database_->Run("INSERT INTO spare_chunks (blob) VALUES (?)", {blob}); });
}

absl::Status Tables::CommitSnapshot(const Position& position, std::string_view manifest) {
  const uint64_t unix_ms = UnixTime().count();
  return database_->Transact([&] {
    RETURN_IF_ERROR(
        database_->Script(SwapWithSpare("chunks") + SwapWithSpare("log") + "DELETE FROM snapshot"));
    return database_->Run(
        "INSERT INTO snapshot SELECT ?, ?, ?, ?, total(length(blob)) + length(?5), ?5 FROM chunks",
        {position.sequence, position.stamp, position.history, unix_ms, manifest});
  });
}

absl::StatusOr<bool> Tables::TrimStep() {
  ASSIGN_OR_RETURN(const uint64_t last_chunk, LastRowOfStep("spare_chunks"));
  ASSIGN_OR_RETURN(const uint64_t last_record, LastRowOfStep("spare_log"));
  const auto step = [&] {
    if (last_chunk != 0) {
      return database_->Run("DELETE FROM spare_chunks WHERE number <= ?", {last_chunk});
    }
    if (last_record != 0) {
      RETURN_IF_ERROR(database_->Run(
          R"(INSERT INTO log SELECT * FROM spare_log
             WHERE sequence > (SELECT sequence FROM snapshot) AND sequence <= ?)",
          {last_record}));
      return database_->Run("DELETE FROM spare_log WHERE sequence <= ?", {last_record});
    }
    // They have no rows by now. This zeroes the one page that each still has.
    return database_->Script("DELETE FROM spare_chunks; DELETE FROM spare_log");
  };
  RETURN_IF_ERROR(database_->Transact(step));
  if (last_chunk != 0 || last_record != 0) return true;
  RETURN_IF_ERROR(database_->Checkpoint());
  return false;
}

// 0 if the table is empty: keys start at 1.
absl::StatusOr<uint64_t> Tables::LastRowOfStep(std::string_view table) {
  uint64_t last = 0;
  uint64_t bytes = 0;
  RETURN_IF_ERROR(database_->Run(
      fmt::format("SELECT rowid, length(blob) FROM {} ORDER BY rowid LIMIT ?", table), {kStepRows},
      [&](const Row& row) {
        if (bytes < kStepBytes) last = row.Integer(0);
        bytes += row.Integer(1);
        return absl::OkStatus();
      }));
  return last;
}

}  // namespace mutuals::store::sqlite
