// Whether anyone still waits for the result of a call.
//
// Threading: any thread, once the deadline is set.
#pragma once

#include <atomic>
#include <chrono>

#include "server/base/status.h"

namespace mutuals {

// Every interval is measured by this clock, which is never set back.
using Clock = std::chrono::steady_clock;

inline absl::Status CheckDeadline(Clock::time_point deadline) {
  if (deadline == Clock::time_point::max() || Clock::now() < deadline) return absl::OkStatus();
  return absl::DeadlineExceededError("the deadline passed");
}

struct Caller {
  // DEADLINE_EXCEEDED or CANCELLED once it has gone.
  absl::Status status() const {
    RETURN_IF_ERROR(CheckDeadline(deadline));
    return cancelled.load(std::memory_order_relaxed)
               ? absl::CancelledError("the call was cancelled")
               : absl::OkStatus();
  }

  Clock::time_point deadline = Clock::time_point::max();
  std::atomic<bool> cancelled = false;
};

}  // namespace mutuals
