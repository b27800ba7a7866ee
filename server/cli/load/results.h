// What a benchmark measured, and how it is printed. Latencies are kept apart by status code, so
// that quick refusals cannot flatter the calls that were served.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>

#include "server/base/status.h"
#include "server/cli/load/latencies.h"
#include "server/cli/load/workload.h"

namespace mutuals::cli::load {

struct Outcomes {
  void Merge(const Outcomes& other);

  std::map<Code, Latencies> by_code;
  absl::Status first_failure;
};

struct Results {
  void Merge(const Results& other);

  Outcomes reads;
  Outcomes writes;
  // From the end of the warm-up to the last reply.
  std::chrono::duration<double> elapsed{0};
  // Calls that a fixed rate called for, but that were still waiting to go when time ran out.
  uint64_t unsent = 0;
};

void PrintResults(const Results& results, const Mix& mix, bool json);

}  // namespace mutuals::cli::load
