#include "server/api/resolved_query.h"

#include "server/api/validate.h"
#include "server/base/limits.h"
#include "server/base/scorers.h"
#include "server/base/wall_clock.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {
namespace {

using Texts = google::protobuf::RepeatedPtrField<std::string>;

std::vector<std::string_view> ToLookUp(const Texts& texts, rank::Meter& meter) {
  meter.Spend(texts.size() * 8 * rank::kLookupWork);
  return {texts.begin(), texts.end()};
}

rank::Filter FromApi(const v1::Filter& filter, rank::Meter& meter) {
  if (filter.same_as_viewer()) return {filter.key(), rank::Filter::kSameAsViewer};
  if (filter.any_of().empty()) {
    return {filter.key(), rank::Filter::kNoneOf, ToLookUp(filter.none_of(), meter)};
  }
  return {filter.key(), rank::Filter::kAnyOf, ToLookUp(filter.any_of(), meter)};
}

}  // namespace

ResolvedQuery::ResolvedQuery(const v1::SuggestFriendsRequest& request, const engine::State& state,
                             rank::Meter& meter)
    : resolver_(*state.view),
      query_{.scorer = mutuals::FromApi(request.scorer()),
             .limit = request.limit() == 0 ? limits::kDefaultSuggestions : request.limit(),
             .min_mutuals = request.min_mutuals(),
             .fill_with_popular = request.fill_with_popular(),
             .model = state.model ? &state.model->model : nullptr,
             .rotation = request.rotation()} {
  const auto resolve_all = [&](const Texts& ids) {
    return ids.empty() ? std::vector<graph::Node>() : resolver_.ResolveAll(ToLookUp(ids, meter));
  };
  query_.exclude = exclude_ = resolve_all(request.exclude());
  query_.seeds = seeds_ = resolve_all(request.seeds());
  if (request.has_candidates()) {
    query_.candidates = candidates_ = resolve_all(request.candidates().nodes());
  }
  if (!request.similar_to().empty()) query_.similar_to = Resolve(request.similar_to());
  query_.viewer = Resolve(request.node());

  for (const v1::Filter& filter : request.filters()) filters_.push_back(FromApi(filter, meter));
  query_.filters = filters_;
  if (state.view->counts().of(graph::Relation::kSnooze) > 0) query_.now = WallClockNow();
  if (request.has_active_within()) {
    query_.active_since =
        WallClockNow() - *ToDuration({}, request.active_within(), limits::kActiveWithin);
  }
}

graph::Node ResolvedQuery::Resolve(std::string_view id) {
  const graph::Node node = resolver_.Resolve(id);
  query_.absent_ids = resolver_.absent_ids();
  return node;
}

}  // namespace mutuals::api
