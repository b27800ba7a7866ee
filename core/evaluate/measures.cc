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

void PageOutcomes::Ask(const Holdout& holdout, std::span<const Node> viewers,
                       const rank::Model& model, uint32_t k, Job& job) {
  const size_t first = outcomes_.size();
  for (const Node viewer : viewers) {
    outcomes_.push_back({BandOf(holdout.view(), viewer), holdout.HiddenFrom(viewer).size()});
  }
  seconds_ +=
      job.ForEach(viewers.size(), [&](size_t i, rank::Scratch& scratch, rank::Meter& meter) {
        const rank::Query query = {
            .viewer = viewers[i], .scorer = rank::Scorer::kLearned, .limit = k, .model = &model};
        const auto page = rank::Suggest(holdout.view(), query, scratch, meter);
        const std::span<const Edge> hidden = holdout.HiddenFrom(viewers[i]);
        for (size_t rank = page.size(); rank > 0; --rank) {
          if (!HasTarget(hidden, page[rank - 1].node)) continue;
          ++outcomes_[first + i].found;
          outcomes_[first + i].first_rank = rank;
        }
      });
}

PageMeasures PageOutcomes::Means() const {
  const auto count = static_cast<double>(outcomes_.size());
  PageMeasures measures = {.query_seconds = seconds_ / count};
  std::array<size_t, kBands.size()> band_sizes{};
  for (const Outcome& outcome : outcomes_) ++band_sizes[outcome.band];
  for (const auto [band, hidden, found, first_rank] : outcomes_) {
    const double recall = found / static_cast<double>(hidden);
    measures.recall_by_viewer.push_back(recall);
    if (found == 0) continue;
    measures.recall += recall / count;
    measures.hit_rate += 1 / count;
    measures.reciprocal_rank += 1 / count / first_rank;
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
