// Prints what `mutuals bench` measured.
#pragma once

#include "server/loadgen/results.h"
#include "server/loadgen/workload.h"

namespace mutuals::cli {

void PrintBenchReport(const loadgen::Results& results, const loadgen::Mix& mix, bool json);

}  // namespace mutuals::cli
