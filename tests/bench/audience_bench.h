// What labels, filters, the policy and long lists of rules cost a query, and what labels take.
#pragma once

#include "tests/bench/edge_list.h"

namespace mutuals::bench {

// Prints one line of JSON for each measurement.
void RaceAudience(const EdgeList& edges);

}  // namespace mutuals::bench
