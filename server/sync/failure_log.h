// Logs and counts the failures of something that is retried, without repeating itself each time.
// Not thread-safe.
#pragma once

#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include <string>
#include <vector>

#include "server/base/caller.h"
#include "server/metrics/registry.h"

namespace mutuals::sync {

class FailureLog {
 public:
  explicit FailureLog(metrics::Counter& errors) : errors_(errors) {}

  void Note(const absl::Status& failure) {
    // A standby's turn has not come, or sync has made way. Neither is a fault.
    const bool is_routine = absl::IsAlreadyExists(failure) || absl::IsAborted(failure);
    if (!is_routine) errors_.Add();
    if (failure == last_ && (is_routine || Clock::now() < repeat_at_)) return;
    last_ = failure;
    repeat_at_ = Clock::now() + std::chrono::minutes(1);
    const std::vector<std::string> lines = absl::StrSplit(failure.message(), '\n');
    for (const std::string& line : lines) {
      spdlog::log(is_routine ? spdlog::level::info : spdlog::level::warn, "{}", line);
    }
  }

  void Clear() { last_ = absl::OkStatus(); }

 private:
  metrics::Counter& errors_;
  absl::Status last_;
  Clock::time_point repeat_at_;
};

}  // namespace mutuals::sync
