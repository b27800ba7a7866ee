// An open file or directory, with errors as the store reports them. Its methods are thread-safe.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::store::sqlite {

// Whether an errno means that the disk, a quota or a limit on file size has run out.
bool IsOutOfSpace(int error_number);

// The error of a system call that failed to `action` `path`.
absl::Status FileError(int error_number, std::string_view action,
                       const std::filesystem::path& path);

class File {
 public:
  // Takes the flags of open(2), less O_CREAT.
  static absl::StatusOr<File> Open(const std::filesystem::path& path, int flags);

  // What these two make is private to its owner. If root makes it, that is its parent's owner.

  // Opens for writing.
  static absl::StatusOr<File> OpenOrCreate(const std::filesystem::path& path);
  // Durably, and with any missing parents.
  static absl::Status CreateDirectories(const std::filesystem::path& directory);

  File(File&& other) noexcept;
  ~File();

  // Up to `limit` bytes from the start.
  absl::StatusOr<std::string> Read(size_t limit) const;
  // Overwrites the start.
  absl::Status Write(std::string_view bytes) const;
  absl::Status Sync() const;
  // Takes a lock that lasts until this is destroyed. False if someone else holds it.
  absl::StatusOr<bool> TryLock() const;

 private:
  File(std::filesystem::path path, int descriptor);

  std::filesystem::path path_;
  int descriptor_;
};

// Makes the entries of `directory` durable.
absl::Status SyncDirectory(const std::filesystem::path& directory);

}  // namespace mutuals::store::sqlite
