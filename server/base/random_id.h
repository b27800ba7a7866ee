// Names that no other process will ever choose.
#pragma once

#include <absl/random/random.h>

#include <cstdint>

namespace mutuals {

// Never zero.
inline uint64_t RandomId() {
  thread_local absl::BitGen random;
  return absl::Uniform<uint64_t>(absl::IntervalClosed, random, 1, UINT64_MAX);
}

}  // namespace mutuals
