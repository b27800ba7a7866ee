#include "core/evaluate/measures.h"

#include <algorithm>

#include "core/rank/learned/ranking.h"
#include "core/rank/suggest.h"

namespace mutuals::evaluate {
namespace {

constexpr size_t kDrawsPerNonEdge = 1000;

}  // namespace

size_t BandOf(const graph::View& view, Node viewer) {
  return std::ranges::upper_bound(kBands, view.Out(viewer).size()) - kBands.begin() - 1;
}

PageMeasures MeasurePages(const Holdout& holdout, std::span<const Node> viewers,
                          const rank::Model& model, uint32_t k, Job& job) {
  struct Outcome {
    std::span<const Edge> hidden;
    uint32_t found = 0;
    uint32_t first_rank = 0;
  };
  std::vector<Outcome> outcomes;
  for (const Node viewer : viewers) outcomes.push_back({holdout.HiddenFrom(viewer)});
  const auto ask = [&](size_t i, rank::Scratch& scratch, rank::Meter& meter) {
    const rank::Query query = {
        .viewer = viewers[i], .scorer = rank::Scorer::kLearned, .limit = k, .model = &model};
    const auto page = rank::Suggest(holdout.view(), query, scratch, meter);
    for (size_t rank = page.size(); rank > 0; --rank) {
      if (!HasTarget(outcomes[i].hidden, page[rank - 1].node)) continue;
      ++outcomes[i].found;
      outcomes[i].first_rank = rank;
    }
  };

  const auto count = static_cast<double>(viewers.size());
  PageMeasures measures = {.query_seconds = job.ForEach(viewers.size(), ask) / count};
  std::array<size_t, kBands.size()> band_sizes{};
  for (const Node viewer : viewers) ++band_sizes[BandOf(holdout.view(), viewer)];
  for (size_t i = 0; i < viewers.size(); ++i) {
    const double recall = outcomes[i].found / static_cast<double>(outcomes[i].hidden.size());
    measures.recall_by_viewer.push_back(recall);
    if (outcomes[i].found == 0) continue;
    const size_t band = BandOf(holdout.view(), viewers[i]);
    measures.recall += recall / count;
    measures.hit_rate += 1 / count;
    measures.reciprocal_rank += 1 / count / outcomes[i].first_rank;
    measures.recall_by_band[band] += recall / static_cast<double>(band_sizes[band]);
  }
  return measures;
}

std::vector<Edge> DrawNonEdges(const EdgeList& list, size_t count, Random& random) {
  const auto any_node = [&] { return static_cast<Node>(random() % list.ids.size()); };
  std::vector<Edge> pairs;
  for (size_t draws = 0; pairs.size() < count && draws < (pairs.size() + 1) * kDrawsPerNonEdge;
       ++draws) {
    const Edge pair = {any_node(), any_node()};
    if (pair.source != pair.target && !list.Has(pair)) pairs.push_back(pair);
  }
  return pairs;
}

std::vector<double> ScorePairs(const graph::View& view, std::span<const Edge> pairs,
                               const rank::Model& model, Job& job) {
  std::vector<double> scores(pairs.size());
  job.ForEach(pairs.size(), [&](size_t i, rank::Scratch& scratch, rank::Meter& meter) {
    scores[i] = rank::learned::Score(model, view, pairs[i].source, pairs[i].target, scratch, meter);
  });
  return scores;
}

double Auc(std::span<const double> edges, std::vector<double> non_edges) {
  if (edges.empty() || non_edges.empty()) return 0.5;
  std::ranges::sort(non_edges);
  double half_wins = 0;
  for (const double score : edges) {
    const auto [first_tie, first_above] =
        std::equal_range(non_edges.begin(), non_edges.end(), score);
    half_wins +=
        static_cast<double>(2 * (first_tie - non_edges.begin()) + (first_above - first_tie));
  }
  return half_wins / 2 / static_cast<double>(edges.size()) / static_cast<double>(non_edges.size());
}

}  // namespace mutuals::evaluate
