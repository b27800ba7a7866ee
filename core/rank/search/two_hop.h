// The exact top `limit` candidates by a formula. The naive method is:
//
//   for each z that the viewer x follows, and that may be its mutual:     (z is a "via")
//     for each y that z follows:
//       score[y] += weight(z), in a hash map
//   drop each y that may not be suggested to x
//   sort the rest by score, then followers, then id, and keep the first `limit`
//
// This gives the same answer, bit for bit, through six tricks.
//
//  1. The map is an array of counters of one or two bytes, which stays in cache. They cannot
//     overflow, since a via reaches a node at most once and all weights together fit.
//     (score_accumulator.h)
//  2. Weights that are not whole are scaled and rounded up, so a counter is an upper bound on its
//     score. Only the few nodes whose bound is high enough are then scored exactly.
//     (score_bounds.h, rescore.h)
//  3. Nothing is sorted. A node is dropped as soon as its bound is below what `limit` other
//     eligible nodes are known to reach, so it could not have been among them.
//     (candidate_filter.h)
//  4. A hub's list is added from its bitmap with vector instructions, or is not read at all: if
//     some hubs together weigh less than that threshold, a node that only they reach cannot make
//     it, and the others are looked up in their bitmaps. (hub_pruning.h)
//  5. For one viewer, preferential attachment orders nodes as their followers do. So walking the
//     most followed in order meets the best first. (popular.h)
//  6. If the rules allow only a short list of nodes, each is scored from its own side: its mutuals
//     are the vias among its followers. (via_index.h) A longer one is looked up in the hubs'
//     bitmaps, which spares reading their lists.
#pragma once

#include <vector>

#include "core/rank/search/search.h"

namespace mutuals::rank {

// Best first. The query's scorer is a formula, and its limit is not zero.
std::vector<Suggestion> RankByFormula(const Search& search);

}  // namespace mutuals::rank
