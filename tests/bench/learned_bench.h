// The "learned" part of rank_bench: what a learned query costs beside the baseline's Adamic-Adar.
#pragma once

#include "tests/bench/edge_list.h"

namespace mutuals::bench {

// Prints a line of JSON for each mix of viewers. `view` holds `graph`.
void RaceLearned(const EdgeList& graph, const graph::View& view);

}  // namespace mutuals::bench
