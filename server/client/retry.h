// Retries a call that the server refused because it was overloaded.
#pragma once

#include <chrono>
#include <thread>

#include "server/base/status.h"

namespace mutuals::client {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Calls `attempt`, which returns a Status or a StatusOr, until it gives anything but
// RESOURCE_EXHAUSTED. It gives up after about five seconds, as that code can also mean a lack of
// memory or disk.
template <typename Attempt>
auto RetryOverload(Attempt attempt) {
  constexpr std::chrono::milliseconds kFirstPause(10);
  constexpr std::chrono::seconds kLongestPause(3);
  for (std::chrono::milliseconds pause = kFirstPause;; pause *= 2) {
    auto result = attempt();
    if (!absl::IsResourceExhausted(StatusOf(result)) || pause > kLongestPause) return result;
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace mutuals::client
