// A small file that may be replaced while the server runs.
//
// It is polled by its path, which sees an edit, a rename and a swap of any symbolic link on the
// way. The last is how Kubernetes updates a secret, and a watch on the file itself would miss it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "server/base/status.h"

namespace mutuals::daemon {

class WatchedFile {
 public:
  using Reader = absl::StatusOr<std::string> (*)(const std::string& path);

  // An empty path stands for no file, which never changes.
  WatchedFile(std::string path, Reader reader) : path_(std::move(path)), reader_(reader) {}

  const std::string& path() const { return path_; }

  // A pipe can be read only once, so it goes on giving what it gave then.
  absl::StatusOr<std::string> Read();
  // Returns whether it has changed since it was read, and then settled.
  bool Poll();
  // False if the last two polls differ, so that its writer may not have finished.
  bool is_settled() const { return is_settled_; }

 private:
  // Nothing unless the path leads to a regular file.
  using Stamp = std::optional<std::array<int64_t, 5>>;

  Stamp CurrentStamp() const;

  std::string path_;
  Reader reader_;
  bool was_read_ = false;
  bool is_settled_ = true;
  Stamp read_;
  Stamp polled_;
  std::optional<std::string> piped_;
};

}  // namespace mutuals::daemon
