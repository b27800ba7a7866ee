// Suggestions for one viewer. This picks the scorer, and whichever it is, offers only nodes that
// eligibility.h allows. search/two_hop.h explains the formulas' search, and learned/ranking.h the
// learned scorer's.
#pragma once

#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"

namespace mutuals::rank {

// Best first: higher score, then more followers, then smaller id. Throws Interrupted if `meter`
// says stop, and std::invalid_argument if the query asks for the learned scorer without a model, or
// has fields that cannot be combined.
std::vector<Suggestion> Suggest(const graph::View& view, const Query& query, Scratch& scratch,
                                Meter& meter);

}  // namespace mutuals::rank
