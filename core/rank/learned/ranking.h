// Suggestions by a fitted model.
//
// The model orders the pool (pool.h), whose scores lie between 1 and 2: the finalists by its second
// network, and then the rest by its first. Any other candidate with a mutual comes after those, in
// the order of resource allocation and with a score below 1. The limit has no say in the order.
#pragma once

#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"
#include "core/rank/model.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"
#include "core/rank/search/search.h"

namespace mutuals::rank::learned {

// The best of the pool and of the two-hop candidates, in order. The query's limit is not zero.
// `scratch` is the search's, whose vias this uses up.
std::vector<Suggestion> Rank(const Weights& weights, const Search& search, Scratch& scratch);

// The score of `other` on a page that is long enough. Where the model would not suggest it, it is
// zero or what the model's formula gives.
double Score(const Model& model, const graph::View& view, Node viewer, Node other, Scratch& scratch,
             Meter& meter);

}  // namespace mutuals::rank::learned
