#include "server/store/sqlite/data_directory.h"

#include <fcntl.h>

#include <optional>
#include <system_error>
#include <utility>

#include "server/store/errors.h"

namespace mutuals::store::sqlite {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDatabase = "mutuals.db";
constexpr std::string_view kWal = "mutuals.db-wal";
constexpr std::string_view kMark = "progress";
// An operator creates this file to start once with whatever is left.
constexpr std::string_view kWaiver = "accept-loss";
// Present from the start of a restore to its end.
constexpr std::string_view kRestoring = "restoring";

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool HasContent(const fs::path& path) {
  std::error_code error;
  return fs::file_size(path, error) > 0 && !error;
}

absl::Status RemoveDurably(const fs::path& directory, std::string_view name) {
  std::error_code error;
  if (fs::remove(directory / name, error)) return SyncDirectory(directory);
  return error ? FileError(error.value(), "remove", directory / name) : absl::OkStatus();
}

absl::Status Loss(const fs::path& directory, std::string_view cause) {
  return Error(Code::kDataLoss,
               "{}, so acknowledged writes may be lost; restore a backup into an empty directory, "
               "or accept the loss by creating the empty file {}",
               cause, (directory / kWaiver).string());
}

absl::Status CheckAgainstMark(const fs::path& directory, Tables& tables, bool has_tables) {
  std::optional<Position> tip;
  if (has_tables) {
    ASSIGN_OR_RETURN(tip, tables.Tip());
  }
  if (!Exists(directory / kMark)) {
    return tip ? Loss(directory, "the progress mark is missing") : absl::OkStatus();
  }
  const absl::StatusOr<Position> mark = ProgressMark::Read(directory / kMark);
  if (absl::IsDataLoss(mark.status())) return Loss(directory, MessageOf(mark.status()));
  RETURN_IF_ERROR(mark.status());

  if (*mark == Position{}) return absl::OkStatus();
  if (!tip) return Loss(directory, "the database is empty, but once held a graph");
  if (tip->history == mark->history && tip->sequence < mark->sequence) {
    return Loss(directory, fmt::format("the log ends at record {}, but had reached record {}",
                                       tip->sequence, mark->sequence));
  }
  if (tip->history != mark->history || (tip->sequence == mark->sequence && *tip != *mark)) {
    return Loss(directory, "the database does not match the progress mark");
  }
  return absl::OkStatus();
}

absl::StatusOr<Tables> OpenTables(const fs::path& directory) {
  const bool loss_accepted = Exists(directory / kWaiver);
  if (!HasContent(directory / kDatabase)) {
    if (!loss_accepted && (Exists(directory / kMark) || HasContent(directory / kWal))) {
      return Loss(directory, fmt::format("{} is missing or empty", kDatabase));
    }
    // SQLite would make the file readable by all. It gives the WAL the mode of this one.
    RETURN_IF_ERROR(File::OpenOrCreate(directory / kDatabase).status());
  }
  ASSIGN_OR_RETURN(auto database, Database::Open(directory / kDatabase));
  Tables tables(std::move(database));
  ASSIGN_OR_RETURN(const bool has_tables, tables.Inspect());
  if (!loss_accepted) RETURN_IF_ERROR(CheckAgainstMark(directory, tables, has_tables));
  RETURN_IF_ERROR(tables.Prepare());
  return tables;
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Open(const fs::path& path) {
  RETURN_IF_ERROR(File::CreateDirectories(path));
  ASSIGN_OR_RETURN(File lock, File::Open(path, O_RDONLY | O_DIRECTORY));
  ASSIGN_OR_RETURN(const bool locked, lock.TryLock());
  if (!locked) {
    return Error(Code::kFailedPrecondition,
                 "another server is using it; stop that one, or choose another --data-dir");
  }
  ASSIGN_OR_RETURN(Tables tables, OpenTables(path));
  tables.database().CheckpointOnClose();

  // A killed server may have left its last commit unsynced, and the mark must not lead the disk. A
  // checkpoint begins by syncing the WAL, so one that goes on to find the disk full is enough.
  const absl::Status synced = tables.database().Checkpoint();
  if (!absl::IsResourceExhausted(synced)) RETURN_IF_ERROR(synced);
  RETURN_IF_ERROR(lock.Sync());
  ASSIGN_OR_RETURN(const std::optional<Position> tip, tables.Tip());
  ASSIGN_OR_RETURN(auto mark, ProgressMark::Open(path / kMark, tip.value_or(Position{})));

  RETURN_IF_ERROR(RemoveDurably(path, kWaiver));
  if (tip) RETURN_IF_ERROR(RemoveDurably(path, kRestoring));
  return DataDirectory{path, std::move(lock), std::move(tables), std::move(mark)};
}

absl::Status DataDirectory::BeginRestore() const {
  RETURN_IF_ERROR(File::OpenOrCreate(path / kRestoring).status());
  return lock.Sync();
}

absl::Status DataDirectory::EndRestore() const { return RemoveDurably(path, kRestoring); }

absl::Status DataDirectory::CheckNotRestoring() const {
  if (!Exists(path / kRestoring)) return absl::OkStatus();
  return AwaitsRestoreError(fmt::format("delete the file {}", (path / kRestoring).string()));
}

}  // namespace mutuals::store::sqlite
