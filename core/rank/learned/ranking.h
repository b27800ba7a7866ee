// Suggestions by a fitted model.
//
// The model orders the pool (pool.h), whose scores lie between 1 and 2. Any other candidate comes
// after it, in the order of resource allocation and with a score below 1. So a viewer has one
// ranking, and every page is the start of it, less what that page excludes.
#pragma once

#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"
#include "core/rank/model.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"
#include "core/rank/search/search.h"

namespace mutuals::rank::learned {

// The best two-hop candidates, in order. The query's limit is not zero. `scratch` is the search's,
// whose vias this uses up.
std::vector<Suggestion> Rank(const Weights& weights, const Search& search, Scratch& scratch);

// The score of `other` on a page that is long enough. Where there is no mutual it is zero, or what
// the model's formula gives.
double Score(const Model& model, const graph::View& view, Node viewer, Node other, Scratch& scratch,
             Meter& meter);

}  // namespace mutuals::rank::learned
