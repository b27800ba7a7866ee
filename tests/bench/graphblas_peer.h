// Adamic-Adar as a sparse matrix product in SuiteSparse:GraphBLAS, on one thread. It scores a batch
// of viewers at once, and is spared choosing the best.
#pragma once

#include <cstdint>
#include <span>

#include "tests/bench/edge_list.h"

namespace mutuals::bench {

// The time of the product alone.
double GraphBlasSeconds(const EdgeList& graph, std::span<const uint32_t> viewers);

}  // namespace mutuals::bench
