// The candidates that the model ranks, and their features. Fitting and serving both get them here.
//
// The pool is the best hundred or so by resource allocation, tilted toward the well connected.
// Candidates that nearly tie go in or stay out together, so no id or node number has a say. The
// viewer's own rules, such as dismissals and filters, strike candidates from the pool once it is
// built, so they change no other candidate's features. A viewer whom the walk does not suit
// (neighborhood.h) has no pool.
//
// The features are the sums of signals.h over the candidate's followers, and a few sizes. Only a
// node that may be the viewer's mutual is walked through, at either step.
#pragma once

#include <span>

#include "core/rank/model.h"
#include "core/rank/search/search.h"

namespace mutuals::rank::learned {

inline constexpr size_t kPoolSize = 100;

// Both last until the scratch memory is next used.
struct Pool {
  // In no particular order, and not yet scored.
  std::span<const Suggestion> candidates;
  std::span<const Features> features;
  // Whether the viewer has no other candidate.
  bool complete;
};

// Throws Interrupted if the search's meter says stop.
Pool BuildPool(const Search& search);

}  // namespace mutuals::rank::learned
