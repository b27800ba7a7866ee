// Remembers which requests have lately proved too large for an ordinary read.
//
// Finding that out takes a few hundred microseconds. In overload the same few hubs are asked about
// again and again, not least by retries, and to spend that on each refusal would take a fifth of
// the cores from the calls that are served. A mistake only sends a read to the other pool.
//
// Threading: any thread.
#pragma once

#include <google/protobuf/message.h>

#include <array>
#include <atomic>

#include "server/base/caller.h"

namespace mutuals::transport {

class CostlyReads {
 public:
  // Changes every few seconds, so that nothing is remembered for longer.
  static size_t KeyOf(const google::protobuf::Message& request, Clock::time_point now);

  void Add(size_t key) { keys_[key % keys_.size()].store(key, std::memory_order_relaxed); }
  bool Has(size_t key) const {
    return keys_[key % keys_.size()].load(std::memory_order_relaxed) == key;
  }

 private:
  std::array<std::atomic<size_t>, 4096> keys_{};
};

}  // namespace mutuals::transport
