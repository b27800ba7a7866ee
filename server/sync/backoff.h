// The pauses between the tries of something that keeps failing. Not thread-safe.
#pragma once

#include <algorithm>
#include <utility>

#include "server/base/caller.h"

namespace mutuals::sync {

class Backoff {
 public:
  Backoff(Clock::duration first, Clock::duration longest) : first_(first), longest_(longest) {}

  // Each is twice the one before, up to the longest.
  Clock::duration Next() { return std::exchange(next_, std::min(2 * next_, longest_)); }
  void Reset() { next_ = first_; }

 private:
  const Clock::duration first_;
  const Clock::duration longest_;
  Clock::duration next_ = first_;
};

}  // namespace mutuals::sync
