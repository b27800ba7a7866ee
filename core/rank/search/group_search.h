// The exact best of the nodes that share a group with the viewer, by the sum of 1 / size over the
// groups that they share. The naive method adds that up for every member of each of its groups.
//
// This scores one member at a time, from its own list of groups, and takes the smallest groups
// first. A node that has not been met by then is only in the groups that remain, whose weights
// bound its sum. So the search ends once the page beats that bound. Before it reads a large group
// it tries the most followed nodes, since any that reach the bound win every tie with the rest.
#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "core/rank/search/search.h"

namespace mutuals::rank {

// Up to `count` nodes that `allows(node, its followers)`, best first. Their scores are the sums.
std::vector<Suggestion> RankByGroups(const Search& search, size_t count,
                                     absl::FunctionRef<bool(Node, const graph::NodeSet&)> allows);

}  // namespace mutuals::rank
