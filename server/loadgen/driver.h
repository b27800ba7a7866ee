// Sends a workload to a server and times the replies.
//
// In a closed loop each reply sends the next call, which finds the server's peak rate. At a fixed
// rate each call has its time on a schedule, and its latency counts from then however late it
// leaves. So a stall shows in every call that it delays, as it would for real users.
#pragma once

#include <atomic>
#include <cstdint>

#include "server/client/client.h"
#include "server/loadgen/results.h"
#include "server/loadgen/workload.h"

namespace mutuals::loadgen {

struct Pace {
  // Calls a second over all connections; 0 for a closed loop.
  double rate = 0;
  // Calls in flight over all connections, which must not outnumber it. A ceiling, at a fixed rate.
  uint32_t concurrency = 16;
  uint32_t connections = 1;
  double warmup_seconds = 1;
  double seconds = 10;
  uint64_t seed = 1;
};

// Ends early once `stop` is true. Either way no call is in flight when it returns.
absl::StatusOr<Results> Drive(const client::Client& client, const Mix& mix, const Pace& pace,
                              const std::atomic<bool>& stop);

}  // namespace mutuals::loadgen
