#include "core/rank/suggest.h"

#include <stdexcept>

#include "core/rank/learned/ranking.h"
#include "core/rank/search/popular_fill.h"
#include "core/rank/search/two_hop.h"

namespace mutuals::rank {
namespace {

std::vector<Suggestion> RankTwoHops(const graph::View& view, Query query, Scratch& scratch,
                                    Meter& meter) {
  if (query.scorer == Scorer::kLearned) {
    if (const auto* weights = std::get_if<learned::Weights>(query.model)) {
      return learned::Rank(*weights, view, query, scratch, meter);
    }
    query.scorer = std::get<Scorer>(*query.model);
  }
  return RankByFormula(Search(view, query, scratch, meter));
}

}  // namespace

std::vector<Suggestion> Suggest(const graph::View& view, const Query& query, Scratch& scratch,
                                Meter& meter) {
  if (query.scorer == Scorer::kLearned && query.model == nullptr) {
    throw std::invalid_argument("the learned scorer needs a model");
  }
  if (query.limit == 0) return {};
  std::vector<Suggestion> page;
  if (query.viewer) page = RankTwoHops(view, query, scratch, meter);
  if (query.fill_with_popular && page.size() < query.limit) {
    FillWithPopular(view, query, meter, page);
  }
  return page;
}

}  // namespace mutuals::rank
