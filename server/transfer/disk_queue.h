// A queue of records on disk, written whole and then read once. Its file is in $TMPDIR and has no
// name, so it vanishes however the process ends. Not thread-safe.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::transfer {

class DiskQueue {
 public:
  struct Record {
    std::string bytes;
    uint64_t items = 0;
  };

  static absl::StatusOr<DiskQueue> Create();

  // `items` says how many things the bytes encode.
  absl::Status Append(std::string_view bytes, uint64_t items);
  uint64_t total_items() const { return total_items_; }

  // Ends the writing.
  absl::Status Rewind();
  // Nothing after the last record.
  absl::StatusOr<std::optional<Record>> Next();

 private:
  explicit DiskQueue(FILE* file) : file_(file, std::fclose) {}

  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  uint64_t total_items_ = 0;
  uint64_t unread_records_ = 0;
};

}  // namespace mutuals::transfer
