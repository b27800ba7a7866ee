// How well one scorer finds the hidden edges of a holdout. It is asked through the serving code.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/evaluate/holdout.h"
#include "core/evaluate/job.h"
#include "core/rank/model.h"

namespace mutuals::evaluate {

// The fewest visible friends, or follows, of a viewer in each band.
inline constexpr std::array<uint32_t, 5> kBands = {0, 1, 3, 10, 100};

size_t BandOf(const graph::View& view, Node viewer);

// Means over viewers, of their first k suggestions.
struct PageMeasures {
  // The share of a viewer's hidden edges that they hold.
  double recall = 0;
  // Whether they hold any.
  double hit_rate = 0;
  // One over the rank of the first that they hold, or zero.
  double reciprocal_rank = 0;
  // Of CPU time.
  double query_seconds = 0;
  // Zero for a band with no viewers.
  std::array<double, kBands.size()> recall_by_band{};
  // In the order of the viewers, for telling a real difference from chance.
  std::vector<float> recall_by_viewer;
};

// Gathers those over the steps of a holdout.
class PageOutcomes {
 public:
  void Ask(const Holdout& holdout, std::span<const Node> viewers, const rank::Model& model,
           uint32_t k, Job& job);
  PageMeasures Means() const;

 private:
  struct Outcome {
    size_t band;
    size_t hidden;
    uint32_t found = 0;
    uint32_t first_rank = 0;
  };

  std::vector<Outcome> outcomes_;
  double seconds_ = 0;
};

// Up to `count` pairs of different nodes that are not an edge, visible or hidden. There are fewer
// only if the graph is all but complete.
std::vector<Edge> DrawNonEdges(const EdgeList& list, size_t count, Random& random);

// The score of each pair's target for its source.
std::vector<double> ScorePairs(const graph::View& view, std::span<const Edge> pairs,
                               const rank::Model& model, Job& job);

// The chance that one of `edges` scores above one of `non_edges`, where a tie counts half.
double Auc(std::span<const double> edges, std::vector<double> non_edges);

}  // namespace mutuals::evaluate
