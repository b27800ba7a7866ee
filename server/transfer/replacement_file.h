// Writes a file whole or not at all. The bytes go to a temporary file beside the destination, which
// only its owner can read, and which takes the destination's place once it is on disk. An error,
// SIGINT, SIGTERM or SIGHUP removes it. Only one may exist at a time.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::transfer {

class ReplacementFile {
 public:
  // Follows a symbolic link. Refuses to replace anything but a regular file.
  static absl::StatusOr<std::unique_ptr<ReplacementFile>> Create(const std::string& path);

  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;
  ~ReplacementFile();

  absl::Status Append(std::string_view bytes);
  absl::Status Commit();

 private:
  explicit ReplacementFile(std::filesystem::path destination);

  // Describes errno.
  absl::Status WriteError() const;

  std::filesystem::path destination_;
  std::string temporary_;
  FILE* file_ = nullptr;
};

}  // namespace mutuals::transfer
