// A file in $TMPDIR that has no name, so it vanishes however the process ends. It is created by the
// first Append.
//
// Threading: one thread appends at a time. Any may read what has been appended.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "server/base/status.h"

namespace mutuals {

class TemporaryFile {
 public:
  TemporaryFile() = default;
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile();

  // Returns the offset of `bytes`.
  absl::StatusOr<uint64_t> Append(std::string_view bytes);
  absl::Status Read(uint64_t offset, std::span<char> bytes) const;

 private:
  absl::Status Create();

  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace mutuals
