// Turns a file into numbered lines of UTF-8, in constant memory. Undoes gzip, drops a
// byte-order mark, and accepts LF, CRLF and CR in any mix. Not thread-safe.
#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::edgelist {

inline constexpr size_t kRowBytes = 1 << 20;
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Files that were joined end to end have the mark on later lines too.
inline void DropByteOrderMark(std::string_view& text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
}

// Valid until the next line is read.
struct Line {
  std::string_view text;
  std::string_view ending;  // Empty only on a last line that has none.
  uint64_t number = 0;      // From 1.
};

class Lines {
 public:
  // Reads the first block. The caller keeps `file`.
  static absl::StatusOr<Lines> Open(FILE* file);

  // False at the end, or on an error, which status() then holds.
  bool Next(Line& line);
  const absl::Status& status() const { return status_; }

  // Of the line last read.
  uint64_t number() const { return number_; }

  // Advances to just after line `number`.
  void SkipThrough(uint64_t number) {
    for (Line line; number_ < number && Next(line);) continue;
  }

  // A second cursor over the lines that are already in memory, which after Open are the first
  // kRowBytes. It is valid until this one advances.
  Lines Preview() const;

 private:
  class Source;

  bool Refill();

  std::shared_ptr<Source> source_;  // Null in a preview.
  std::string_view block_;          // Whole lines, not yet returned.
  bool block_has_cr_ = false;
  bool block_is_utf8_ = true;
  uint64_t number_ = 0;
  absl::Status status_;
};

template <typename... Args>
absl::Status ErrorAt(uint64_t line, fmt::format_string<Args...> format, Args&&... args) {
  return Error(Code::kInvalidArgument, "line {}: {}", line,
               fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace mutuals::edgelist
