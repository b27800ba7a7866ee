#include "core/rank/learned/suggest.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/rank/learned/kernels.h"
#include "core/rank/learned/pool.h"
#include "core/rank/pair.h"
#include "core/rank/suggest.h"
#include "core/rank/top_k.h"

namespace mutuals::rank::learned {
namespace {

// Both rise with their argument.
double ScoreInPool(double output) { return 1.5 + output / (2 + 2 * std::abs(output)); }
double ScoreBeyondPool(double resource_allocation) { return 1 - 1 / (1 + resource_allocation); }

double ScoreBy(Scorer formula, const PairScores& scores) {
  const double in_order[] = {static_cast<double>(scores.common_neighbors), scores.jaccard,
                             scores.resource_allocation, scores.adamic_adar,
                             scores.preferential_attachment};
  return in_order[static_cast<size_t>(formula)];
}

std::vector<Suggestion> RankPool(const Weights& weights, const graph::View& view, const Pool& pool,
                                 size_t limit) {
  std::array<float, kPoolSize> outputs;
  Predict(weights, pool.features, outputs.data());
  TopK top(view, limit);
  for (size_t i = 0; Suggestion & candidate : pool.candidates) {
    candidate.score = ScoreInPool(outputs[i++]);
    top.Offer(candidate);
  }
  return std::move(top).Take();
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
  for (Suggestion each : rank::Suggest(view, query, scratch, meter)) {
    each.score = ScoreBeyondPool(each.score);
    page.push_back(each);
  }
}

}  // namespace

std::vector<Suggestion> Suggest(const Model& model, const graph::View& view, const Query& query,
                                Scratch& scratch, Meter& meter) {
  if (const Scorer* formula = std::get_if<Scorer>(&model)) {
    Query plain = query;
    plain.scorer = *formula;
    return rank::Suggest(view, plain, scratch, meter);
  }
  if (query.limit == 0) return {};
  const Pool pool =
      query.viewer ? DescribePool(Search(view, query, scratch, meter)) : Pool{.complete = true};
  std::vector<Suggestion> page = RankPool(std::get<Weights>(model), view, pool, query.limit);
  if (page.size() < query.limit && (!pool.complete || query.fill_with_popular)) {
    GoOnBeyondPool(view, query, scratch, meter, page);
  }
  return page;
}

double Score(const Model& model, const graph::View& view, Node viewer, Node other, Scratch& scratch,
             Meter& meter) {
  const PairScores scores = ScorePair(view, viewer, other, scratch, meter);
  if (const Scorer* formula = std::get_if<Scorer>(&model)) return ScoreBy(*formula, scores);
  if (scores.common_neighbors == 0) return 0;
  const Pool pool = DescribePool(Search(view, {viewer}, scratch, meter));
  const size_t index =
      std::ranges::find(pool.candidates, other, &Suggestion::node) - pool.candidates.begin();
  if (index == pool.candidates.size()) return ScoreBeyondPool(scores.resource_allocation);
  float output = 0;
  Predict(std::get<Weights>(model), pool.features.subspan(index, 1), &output);
  return ScoreInPool(output);
}

}  // namespace mutuals::rank::learned
