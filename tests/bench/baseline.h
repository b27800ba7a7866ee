// What Mutuals is measured against: the textbook top ten on a frozen graph, with compressed rows, a
// dense array of sums and a list of the nodes touched. It pays nothing for writes, string ids,
// privacy, counting mutuals or breaking ties.
#pragma once

#include <cstdint>
#include <vector>

#include "core/rank/scorer.h"
#include "tests/bench/edge_list.h"

namespace mutuals::bench {

class Baseline {
 public:
  Baseline(const EdgeList& graph, rank::Scorer scorer);

  // The ten best scores added up, which is enough to check the answers against each other.
  double SumOfTopTen(uint32_t viewer);

 private:
  size_t Accumulate(uint32_t viewer);
  template <typename Finish>
  double Select(size_t touched_count, Finish finish);

  const EdgeList& graph_;
  const rank::Scorer scorer_;
  std::vector<int64_t> weights_;
  std::vector<int64_t> sums_;
  std::vector<uint32_t> touched_;
};

}  // namespace mutuals::bench
