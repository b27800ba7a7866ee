// The last step for every format: checks a row's ids, counts it, and hands it to the caller's sink.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "server/base/limits.h"
#include "server/edgelist/cells.h"
#include "server/edgelist/lines.h"
#include "server/edgelist/reader.h"

namespace mutuals::edgelist {

class PairOutput {
 public:
  PairOutput(PairSink sink, bool both_directions)
      : sink_(sink), both_directions_(both_directions) {}

  absl::Status Add(const Pair& pair, uint64_t line) {
    if (!IsValid(pair.source)) return InvalidId(pair.source, "source", line);
    if (!IsValid(pair.target)) return InvalidId(pair.target, "target", line);
    if (pair.source == pair.target) {
      ++summary_.self_loops;
      return absl::OkStatus();
    }
    if (both_directions_) {
      ++summary_.pairs;
      RETURN_IF_ERROR(sink_({pair.target, pair.source, pair.time}));
    }
    ++summary_.pairs;
    return sink_(pair);
  }

  void CountComment() { ++summary_.comment_lines; }

  ReadSummary Finish(std::string layout) {
    summary_.layout = std::move(layout);
    return summary_;
  }

 private:
  static bool IsValid(std::string_view id) { return !id.empty() && id.size() <= limits::kIdBytes; }

  static absl::Status InvalidId(std::string_view id, std::string_view role, uint64_t line) {
    if (id.empty()) return ErrorAt(line, "the {} id is empty", role);
    return ErrorAt(line, "the {} id {} has {} bytes, and the limit is {}", role, Quoted(id),
                   id.size(), limits::kIdBytes);
  }

  PairSink sink_;
  bool both_directions_;
  ReadSummary summary_;
};

inline absl::StatusOr<double> ReadTime(std::string_view cell, uint64_t line) {
  if (const std::optional<double> time = ParseTime(cell)) return *time;
  return ErrorAt(line, "the time {} is neither a number nor a date like 2024-01-31T09:30:00Z",
                 Quoted(cell));
}

}  // namespace mutuals::edgelist
