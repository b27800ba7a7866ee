#include "core/rank/learned/ranking.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/rank/learned/kernels.h"
#include "core/rank/learned/pool.h"
#include "core/rank/pair.h"
#include "core/rank/search/top_k.h"
#include "core/rank/search/two_hop.h"

namespace mutuals::rank::learned {
namespace {

// Both rise with their argument.
double ScoreInPool(int32_t output) {
  const double value = output * double{kOutputUnit};
  return 1.5 + value / (2 + 2 * std::abs(value));
}
double ScoreBeyondPool(double resource_allocation) { return 1 - 1 / (1 + resource_allocation); }

double ScoreBy(Scorer formula, const PairScores& scores) {
  const double in_order[] = {static_cast<double>(scores.common_neighbors), scores.jaccard,
                             scores.resource_allocation, scores.adamic_adar,
                             scores.preferential_attachment};
  return in_order[static_cast<size_t>(formula)];
}

std::vector<Suggestion> RankPool(const Weights& weights, const graph::View& view, const Pool& pool,
                                 size_t limit) {
  const size_t size = pool.candidates.size();
  std::array<int32_t, kPoolSize + kBlock> outputs{};
  std::array<int32_t, kPoolSize + kBlock> greater;
  Predict(weights, pool.features, outputs.data());
  // Counting has no branch to mispredict, and so beats a heap or a sort at this size.
  CountGreater(std::span(outputs).first(size), greater.data());
  std::array<uint8_t, kPoolSize> ties{};
  std::array<uint8_t, kPoolSize> order;
  for (size_t i = 0; i < size; ++i) order[greater[i] + ties[greater[i]]++] = i;

  // All that tie for the last place are let in, until ids have settled it.
  size_t count = std::min(limit, size);
  while (count < size && ties[count] == 0) ++count;
  std::vector<Suggestion> page(count);
  for (size_t i = 0; i < count; ++i) {
    page[i] = pool.candidates[order[i]];
    page[i].score = ScoreInPool(outputs[order[i]]);
  }
  for (auto tie = page.begin(); tie != page.end(); tie += ties[tie - page.begin()]) {
    if (ties[tie - page.begin()] == 1) continue;
    std::sort(tie, tie + ties[tie - page.begin()], RanksBefore{&view});
  }
  page.resize(std::min(limit, size));
  return page;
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
  const Pool pool = BuildPool(search);
  std::vector<Suggestion> page = RankPool(weights, search.view, pool, search.query.limit);
  if (page.size() < search.query.limit && !pool.complete) {
    GoOnBeyondPool(search.view, search.query, scratch, search.meter, page);
  }
  return page;
}

double Score(const Model& model, const graph::View& view, Node viewer, Node other, Scratch& scratch,
             Meter& meter) {
  const PairScores scores = ScorePair(view, viewer, other, scratch, meter);
  if (const Scorer* formula = std::get_if<Scorer>(&model)) return ScoreBy(*formula, scores);
  if (scores.common_neighbors == 0) return 0;
  const Pool pool = BuildPool(Search(view, {viewer}, scratch, meter));
  const size_t index =
      std::ranges::find(pool.candidates, other, &Suggestion::node) - pool.candidates.begin();
  if (index == pool.candidates.size()) return ScoreBeyondPool(scores.resource_allocation);
  int32_t output = 0;
  Predict(std::get<Weights>(model), pool.features.subspan(index, 1), &output);
  return ScoreInPool(output);
}

}  // namespace mutuals::rank::learned
