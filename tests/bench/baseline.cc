#include "tests/bench/baseline.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace mutuals::bench {
namespace {

using rank::Scorer;

constexpr double kOne = 0x1p36;

}  // namespace

Baseline::Baseline(const EdgeList& graph, Scorer scorer)
    : graph_(graph), scorer_(scorer), sums_(graph.node_count()), touched_(graph.node_count() + 1) {
  for (uint32_t node = 0; node < graph.node_count(); ++node) {
    const double degree = std::max<double>(2, graph.Friends(node).size());
    weights_.push_back(kOne / (scorer == Scorer::kAdamicAdar           ? std::log(degree)
                               : scorer == Scorer::kResourceAllocation ? degree
                                                                       : 1));
  }
}

double Baseline::SumOfTopTen(uint32_t viewer) {
  const size_t touched_count = Accumulate(viewer);
  const double following = graph_.Friends(viewer).size();
  const auto followers = [&](uint32_t node) -> double { return graph_.Friends(node).size(); };
  if (scorer_ == Scorer::kJaccard) {
    return Select(touched_count, [&](uint32_t node, double mutuals) {
      return mutuals / (following + followers(node) - mutuals);
    });
  }
  if (scorer_ == Scorer::kPreferentialAttachment) {
    return Select(touched_count, [&](uint32_t node, double mutuals) {
      return mutuals > 0 ? following * followers(node) : 0;
    });
  }
  return Select(touched_count, [](uint32_t /*node*/, double sum) { return sum; });
}

size_t Baseline::Accumulate(uint32_t viewer) {
  int64_t* const sums = sums_.data();
  uint32_t* next = touched_.data();
  for (const uint32_t via : graph_.Friends(viewer)) {
    const int64_t weight = weights_[via];
    for (const uint32_t node : graph_.Friends(via)) {
      const int64_t before = std::exchange(sums[node], sums[node] + weight);
      *next = node;
      next += before == 0;
    }
  }
  for (const uint32_t node : graph_.Friends(viewer)) sums[node] = 0;
  sums[viewer] = 0;
  return next - touched_.data();
}

template <typename Finish>
double Baseline::Select(size_t touched_count, Finish finish) {
  // Best first.
  std::array<double, 10> best{};
  for (const uint32_t node : std::span(touched_).first(touched_count)) {
    const double score = finish(node, std::exchange(sums_[node], 0) * (1 / kOne));
    if (score <= best.back()) continue;
    size_t place = best.size() - 1;
    for (; place > 0 && best[place - 1] < score; --place) best[place] = best[place - 1];
    best[place] = score;
  }
  return std::accumulate(best.begin(), best.end(), 0.0);
}

}  // namespace mutuals::bench
