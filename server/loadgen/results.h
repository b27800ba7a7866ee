// What a benchmark measured. Latencies are kept apart by status code, so that quick
// refusals cannot flatter the calls that were served.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>

#include "server/base/status.h"
#include "server/loadgen/latency_histogram.h"

namespace mutuals::loadgen {

struct Outcomes {
  void Merge(const Outcomes& other) {
    for (const auto& [code, latencies] : other.by_code) by_code[code].Merge(latencies);
    first_failure.Update(other.first_failure);
  }

  std::map<Code, LatencyHistogram> by_code;
  absl::Status first_failure;
};

struct Results {
  void Merge(const Results& other) {
    reads.Merge(other.reads);
    writes.Merge(other.writes);
    elapsed = std::max(elapsed, other.elapsed);
    unsent += other.unsent;
  }

  Outcomes reads;
  Outcomes writes;
  // From the end of the warm-up to the last reply.
  std::chrono::duration<double> elapsed{0};
  // Calls that a fixed rate called for, but that were still waiting to go when time ran out.
  uint64_t unsent = 0;
};

}  // namespace mutuals::loadgen
