// Why one node is, or is not, among a query's suggestions.
#pragma once

#include <optional>

#include "core/graph/view.h"
#include "core/rank/eligibility.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"

namespace mutuals::rank {

struct Explanation {
  // None if the node may be suggested.
  Reasons reasons = 0;
  // From 1. Zero if the node is not on the page, and then there is no suggestion.
  uint32_t rank = 0;
  std::optional<Suggestion> suggestion;
};

// The graph need not have `target`. Throws as Suggest does.
Explanation Explain(const graph::View& view, const Query& query, Node target, Scratch& scratch,
                    Meter& meter);

}  // namespace mutuals::rank
