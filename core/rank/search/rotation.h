// Draws one page from the best few, so that a viewer does not see the same page every day.
//
// It is weighted sampling without replacement (Efraimidis and Spirakis): each suggestion waits a
// random time that is shorter for a higher rank, and the first to finish are kept. The randomness
// is a hash of the viewer, the rotation and the suggestion's id, so every server draws the same
// page.
#pragma once

#include <vector>

#include "core/graph/view.h"
#include "core/rank/query.h"

namespace mutuals::rank {

inline constexpr uint32_t kRotatedPages = 4;

// Keeps `query.limit` of `ranking`, in their order.
void Rotate(const graph::View& view, const Query& query, std::vector<Suggestion>& ranking);

}  // namespace mutuals::rank
