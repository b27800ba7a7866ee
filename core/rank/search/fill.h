// The nodes that follow the two-hop suggestions on a short page, with score 0.
//
// In each function `page` holds every eligible node that has enough mutuals, and is topped up to
// the query's limit. Ties go to more followers, then to the smaller id.
#pragma once

#include <vector>

#include "core/rank/search/search.h"

namespace mutuals::rank {

// With the nodes that share a group with the viewer (group_search.h).
void FillFromGroups(const Search& search, std::vector<Suggestion>& page);

// With any node that has a follower.
void FillWithPopular(const Search& search, std::vector<Suggestion>& page);

// With Query::candidates.
void FillWithGiven(const Search& search, std::vector<Suggestion>& page);

}  // namespace mutuals::rank
