// The candidates that a model ranks for one viewer, and their features. Fitting and serving both
// get them here: the neighbourhood is walked, a pool is selected from it, a first network screens
// that by cheap features, and the finalists get the costly ones.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/rank/learned/features.h"

namespace mutuals::rank::learned {

// Its spans last as long as it does, and no other search may use the scratch memory meanwhile. Each
// function throws Interrupted if the search's meter says stop.
class Pool {
 public:
  // The neighbourhood must suit `search`. Ages run to `now`, which is not before the graph's clock.
  Pool(const Search& search, const Weights& weights, graph::Second now);

  // By member, in no meaningful order. They begin with ScreeningFeatures, and no score or count.
  std::span<Suggestion> candidates() const;
  std::span<const Features> features() const;
  // Whether the viewer has no other candidate with a mutual.
  bool complete() const { return selection_.complete(); }

  // Gives each member its score by the first network, and returns the finalists, with any that
  // nearly tie for the last place.
  std::span<const Index> Screen();
  // Gives `members` their FinalFeatures and their counts of mutuals.
  void Describe(std::span<const Index> members);

 private:
  struct Workspace;

  const Search& search_;
  const Weights& weights_;
  Workspace& space_;
  const std::vector<Via> groups_;
  const Neighborhood neighborhood_;
  const Selection selection_;
  std::optional<FollowerSums> sums_;
};

}  // namespace mutuals::rank::learned
