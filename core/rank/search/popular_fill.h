// Fills a short page with the most followed nodes that may be suggested.
#pragma once

#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"

namespace mutuals::rank {

void FillWithPopular(const graph::View& view, const Query& query, Meter& meter,
                     std::vector<Suggestion>& page);

}  // namespace mutuals::rank
