#include "core/rank/learned/ranking.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/rank/learned/kernels.h"
#include "core/rank/learned/pool.h"
#include "core/rank/pair.h"
#include "core/rank/search/top_k.h"
#include "core/rank/search/two_hop.h"

namespace mutuals::rank::learned {
namespace {

// Each rises with its argument. Finalists lie above 1.5, the rest of the pool above 1, and the rest
// of the candidates below.
double Squash(double output) { return output / (4 + 4 * std::abs(output)); }
double ScoreOfFinalist(double output) { return 1.75 + Squash(output); }
double ScoreInPool(double output) { return 1.25 + Squash(output); }
double ScoreBeyondPool(double resource_allocation) { return 1 - 1 / (1 + resource_allocation); }

double ScoreBy(Scorer formula, const PairScores& scores) {
  const double in_order[] = {static_cast<double>(scores.common_neighbors), scores.jaccard,
                             scores.resource_allocation, scores.adamic_adar,
                             scores.preferential_attachment};
  return in_order[static_cast<size_t>(formula)];
}

struct RankedPool {
  std::vector<Suggestion> page;
  // Whether the viewer has no other candidate with a mutual.
  bool complete = false;
};

RankedPool RankPool(const Weights& weights, const Search& search) {
  if (!Neighborhood::Suits(search)) return {};
  Pool pool(search, weights, search.view.timeline().clock());
  const std::span<Suggestion> candidates = pool.candidates();
  const size_t limit = search.query.limit;
  const uint32_t required = search.query.RequiredMutuals();
  const RanksBefore ranks_before = {&search.view};

  const std::span<const Index> finalists = pool.Screen();
  pool.Describe(finalists);
  std::vector<Suggestion> page;
  page.reserve(finalists.size());
  for (const Index member : finalists) {
    if (candidates[member].mutual_count < required) continue;
    int32_t output = 0;
    Predict(weights.final, pool.features().subspan(member, 1), FinalFeatures(weights.inputs),
            &output);
    page.emplace_back(candidates[member]).score = ScoreOfFinalist(output * double{kOutputUnit});
  }
  const auto end = page.begin() + std::min(limit, page.size());
  std::partial_sort(page.begin(), end, page.end(), ranks_before);
  page.erase(end, page.end());
  if (page.size() == limit) return {std::move(page)};

  std::vector<Index> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, ranks_before, [&](Index member) { return candidates[member]; });
  for (size_t i = finalists.size(); i < order.size() && page.size() < limit; ++i) {
    pool.Describe({&order[i], 1});
    const Suggestion& each = candidates[order[i]];
    if (each.mutual_count >= required) page.emplace_back(each).score = ScoreInPool(each.score);
  }
  return {std::move(page), pool.complete()};
}

// `page` holds all of the pool that the query allows.
void GoOnBeyondPool(const graph::View& view, Query query, Scratch& scratch, Meter& meter,
                    std::vector<Suggestion>& page) {
  std::vector<Node> excluded(query.exclude.begin(), query.exclude.end());
  for (const Suggestion& each : page) excluded.push_back(each.node);
  std::ranges::sort(excluded);
  query.scorer = Scorer::kResourceAllocation;
  query.limit -= page.size();
  query.exclude = excluded;
  for (Suggestion each : RankByFormula(Search(view, query, scratch, meter))) {
    each.score = ScoreBeyondPool(each.score);
    page.push_back(each);
  }
}

}  // namespace

std::vector<Suggestion> Rank(const Weights& weights, const Search& search, Scratch& scratch) {
  auto [page, complete] = RankPool(weights, search);
  if (page.size() < search.query.limit && !complete) {
    GoOnBeyondPool(search.view, search.query, scratch, search.meter, page);
  }
  return std::move(page);
}

double Score(const Model& model, const graph::View& view, Node viewer, Node other, Scratch& scratch,
             Meter& meter) {
  const PairScores scores = ScorePair(view, viewer, other, scratch, meter);
  if (const Scorer* formula = std::get_if<Scorer>(&model)) return ScoreBy(*formula, scores);
  const Weights& weights = std::get<Weights>(model);
  if (scores.common_neighbors == 0 && !weights.inputs.groups) return 0;
  const Query query = {.viewer = viewer, .limit = kMaxPool};
  const std::vector<Suggestion> page = RankPool(weights, Search(view, query, scratch, meter)).page;
  const auto found = std::ranges::find(page, other, &Suggestion::node);
  return found != page.end() ? found->score : ScoreBeyondPool(scores.resource_allocation);
}

}  // namespace mutuals::rank::learned
