// Exact top-k suggestions.
//
// A search gathers the viewer's vias (search.h), counts the paths through them (tally.h, gauges.h),
// leaving out what hubs it can (prune.h), and picks the best (sieve.h, rescore.h). Preferential
// attachment tries a shortcut first (popular.h). Each of those files opens with why it is exact.
#pragma once

#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"

namespace mutuals::rank {

// Best first: higher score, then more followers, then smaller id. Throws Interrupted if `meter`
// says stop.
std::vector<Suggestion> Suggest(const graph::View& view, const Query& query, Scratch& scratch,
                                Meter& meter);

}  // namespace mutuals::rank
