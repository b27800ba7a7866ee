// The nodes that follow the two-hop suggestions on a short page, with score 0.
//
// In both functions `page` holds every eligible node that has enough mutuals, and is topped up to
// the query's limit: more followers first, then smaller id.
#pragma once

#include <vector>

#include "core/rank/search/search.h"

namespace mutuals::rank {

// With any node that has a follower.
void FillWithPopular(const Search& search, std::vector<Suggestion>& page);

// With Query::candidates.
void FillWithGiven(const Search& search, std::vector<Suggestion>& page);

}  // namespace mutuals::rank
