#include "core/rank/suggest.h"

#include <stdexcept>

#include "core/rank/learned/ranking.h"
#include "core/rank/search/fill.h"
#include "core/rank/search/rotation.h"
#include "core/rank/search/two_hop.h"

namespace mutuals::rank {
namespace {

void CheckQuery(const Query& query) {
  const bool learned = query.scorer == Scorer::kLearned;
  if (learned && query.model == nullptr) {
    throw std::invalid_argument("the learned scorer needs a model");
  }
  if ((query.similar_to && (learned || !query.seeds.empty())) ||
      (query.candidates && query.fill_with_popular)) {
    throw std::invalid_argument("the query has fields that cannot be combined");
  }
}

// The query has a formula, or else a model with weights.
std::vector<Suggestion> Rank(const graph::View& view, const Query& query, Scratch& scratch,
                             Meter& meter) {
  const Search search(view, query, scratch, meter);
  if (search.eligibility.allows_nobody()) return {};
  std::vector<Suggestion> page =
      query.scorer == Scorer::kLearned
          ? learned::Rank(std::get<learned::Weights>(*query.model), search, scratch)
          : RankByFormula(search);
  if (page.size() < query.limit && query.FillsFromGroups() && view.counts().groups > 0) {
    FillFromGroups(search, page);
  }
  if (page.size() == query.limit) return page;
  if (query.fill_with_popular) FillWithPopular(search, page);
  if (query.FillsWithGiven()) FillWithGiven(search, page);
  return page;
}

}  // namespace

std::vector<Suggestion> Suggest(const graph::View& view, const Query& query, Scratch& scratch,
                                Meter& meter) {
  CheckQuery(query);
  if (query.limit == 0) return {};
  Query plain = query;
  if (query.scorer == Scorer::kLearned) {
    if (const Scorer* formula = std::get_if<Scorer>(query.model)) plain.scorer = *formula;
  }
  if (query.rotation.empty()) return Rank(view, plain, scratch, meter);
  plain.limit = std::min(query.limit, UINT32_MAX / kRotatedPages) * kRotatedPages;
  std::vector<Suggestion> page = Rank(view, plain, scratch, meter);
  Rotate(view, query, page);
  return page;
}

}  // namespace mutuals::rank
