// Opens the embedded store's files, and refuses them if they hold less than they once did.
//
// Files are created in the order directory, database, tables, progress mark, and data is stored
// only after that. So a crash leaves some prefix of these, and any other gap is a loss.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/sqlite/file.h"
#include "server/store/sqlite/progress_mark.h"
#include "server/store/sqlite/tables.h"

namespace mutuals::store::sqlite {

struct DataDirectory {
  // Leaves the files of a store that it refuses as they were.
  static absl::StatusOr<DataDirectory> Open(const std::filesystem::path& path);

  // A file marks the directory from the start of a restore to its end.
  absl::Status BeginRestore() const;
  absl::Status EndRestore() const;
  absl::Status CheckNotRestoring() const;

  std::filesystem::path path;
  File lock;
  Tables tables;
  std::unique_ptr<ProgressMark> mark;
};

}  // namespace mutuals::store::sqlite
