// The embedded store's tables, and all the SQL that touches them.
//
// `log` and `chunks` each have a spare twin, because deleting a row does not erase it: even with
// secure_delete, SQLite leaves copies of the rows that it moved in the unused middle of pages that
// stay in the tree. Only clearing a whole table is sure. So a new snapshot is written to
// `spare_chunks`, committing it swaps both pairs, and trimming empties the spares, carrying the
// records that came after the snapshot back to `log`.
//
// Invariant: each stored record is in exactly one of `log` and `spare_log`.
//
// Not thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "server/store/sqlite/database.h"
#include "server/store/store.h"

namespace mutuals::store::sqlite {

class Tables {
 public:
  explicit Tables(std::unique_ptr<Database> database) : database_(std::move(database)) {}

  Database& database() { return *database_; }

  // Whether the tables exist. Fails if they are damaged or of another format. Writes nothing.
  absl::StatusOr<bool> Inspect();
  // Sets up the connection for writing, and creates the tables if need be.
  absl::Status Prepare();

  // Nothing if the store is empty.
  absl::StatusOr<std::optional<Position>> Tip();
  // Whether `position` is that of the snapshot or of a record after it.
  absl::StatusOr<bool> Holds(const Position& position);
  // All but `log_bytes`. Nothing if the store is empty.
  absl::StatusOr<std::optional<Usage>> SnapshotUsage();
  // Takes time in proportion to the number of records.
  absl::StatusOr<uint64_t> LogBytes();

  absl::Status ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk);
  absl::Status ReadLog(uint64_t after, const BlobSink& record);
  absl::Status Append(const Record& record);

  // These two need the spares to have been trimmed before the snapshot began.
  absl::Status AddChunk(std::string_view blob);
  absl::Status CommitSnapshot(const Position& position, std::string_view manifest);

  // Does one short step of emptying the spares. False once no byte of them is left in any file.
  absl::StatusOr<bool> TrimStep();

 private:
  absl::StatusOr<uint64_t> LastRowOfStep(std::string_view table);

  std::unique_ptr<Database> database_;
};

}  // namespace mutuals::store::sqlite
