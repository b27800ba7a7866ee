// How far the log is known to reach, kept in a file of its own.
//
// SQLite's recovery silently drops everything after a damaged WAL frame, and what remains looks
// whole. Start-up finds such a loss by comparing the log with this mark.
//
// Invariant: the mark is moved only to a position that is already durable, so it may trail the log
// but never leads it. It fits in one sector, which a disk writes whole or not at all.
//
// Threading: one thread at a time calls Advance. A thread of its own syncs the file.
#pragma once

#include <filesystem>
#include <memory>
#include <thread>

#include "server/base/mutex.h"
#include "server/store/sqlite/file.h"
#include "server/store/store.h"

namespace mutuals::store::sqlite {

class ProgressMark {
 public:
  // DATA_LOSS if the file is damaged. The mark of an empty store is Position{}.
  static absl::StatusOr<Position> Read(const std::filesystem::path& path);

  // Durably sets the mark to `position`, whatever the file held. A whole mark is overwritten in
  // place, so that a store opens on a full disk.
  static absl::StatusOr<std::unique_ptr<ProgressMark>> Open(const std::filesystem::path& path,
                                                            const Position& position);

  explicit ProgressMark(File file);
  ~ProgressMark();

  // The new mark outlives this process at once, and a power cut moments later.
  absl::Status Advance(const Position& position);

 private:
  // Returns when a sync is due, or false if the mark is closing and has nothing left to sync.
  bool AwaitSync();

  const File file_;
  Mutex mutex_;
  CondVar changed_;
  bool unsynced_ ABSL_GUARDED_BY(mutex_) = false;
  bool closing_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread syncer_;
};

}  // namespace mutuals::store::sqlite
