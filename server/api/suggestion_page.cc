#include "server/api/suggestion_page.h"

#include <algorithm>
#include <vector>

#include "core/rank/pair.h"
#include "core/rank/suggest.h"
#include "server/base/scorers.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {
namespace {

// Less than the encoding adds to each suggestion, and to each named mutual.
constexpr size_t kSuggestionOverhead = 6;
constexpr size_t kMutualOverhead = 2;

std::vector<graph::Node> FindExcluded(const v1::SuggestFriendsRequest& request,
                                      const graph::View& view, rank::Meter& meter) {
  meter.Spend(request.exclude_size() * 8 * rank::kLookupWork);
  const std::vector<std::string_view> ids(request.exclude().begin(), request.exclude().end());
  std::vector<std::optional<graph::Node>> found(ids.size());
  view.FindAll(ids, found);
  std::vector<graph::Node> nodes;
  for (const std::optional<graph::Node>& node : found) {
    if (node) nodes.push_back(*node);
  }
  std::ranges::sort(nodes);
  return nodes;
}

// Returns the bytes that it added.
size_t NameMutuals(const graph::View& view, graph::Node viewer, graph::Node other, uint32_t count,
                   Worker& worker, v1::Suggestion& suggestion) {
  std::vector<rank::Mutual> mutuals =
      rank::FindMutuals(view, viewer, other, worker.scratch, worker.meter);
  rank::KeepMostTelling(view, count, mutuals);
  size_t bytes = 0;
  for (const rank::Mutual mutual : mutuals) {
    bytes += suggestion.add_mutuals()->assign(view.Id(mutual.node)).size() + kMutualOverhead;
  }
  return bytes;
}

}  // namespace

absl::Status CheckScorerIsReady(const v1::SuggestFriendsRequest& request,
                                const engine::State& state) {
  if (request.scorer() != v1::SCORER_LEARNED || (state.model && state.model->usable))
    return absl::OkStatus();
  return Error(Code::kFailedPrecondition, "the learned scorer {}; run `mutuals tune`",
               state.model ? "was fitted by another version of Mutuals" : "has no model yet");
}

RankingMetrics::Sample FillSuggestions(const v1::SuggestFriendsRequest& request,
                                       const engine::State& state, Worker& worker,
                                       ReplyBudget& budget, v1::SuggestFriendsResponse& reply) {
  const graph::View& view = *state.view;
  const std::vector<graph::Node> excluded = FindExcluded(request, view, worker.meter);
  const rank::Query query = {
      .viewer = view.Find(request.node()),
      .scorer = FromApi(request.scorer()),
      .limit = request.limit() == 0 ? limits::kDefaultSuggestions : request.limit(),
      .min_mutuals = request.min_mutuals(),
      .exclude = excluded,
      .fill_with_popular = request.fill_with_popular(),
      .model = state.model && state.model->usable ? &*state.model->usable : nullptr};
  if (query.scorer == rank::Scorer::kLearned) reply.set_model(state.model->record.name());

  const uint64_t paths_before = worker.meter.paths();
  const auto began = Clock::now();
  const std::vector<rank::Suggestion> page =
      rank::Suggest(view, query, worker.scratch, worker.meter);
  const RankingMetrics::Sample sample = {query.scorer, Clock::now() - began,
                                         worker.meter.paths() - paths_before, page.empty()};

  for (const rank::Suggestion& each : page) view.PrefetchId(each.node);
  worker.meter.Spend((page.size() + 1) * 8 * rank::kLookupWork);
  reply.set_node_known(query.viewer && view.Known(*query.viewer));
  reply.set_revision(state.revision);
  reply.mutable_suggestions()->Reserve(page.size());
  size_t bytes = 0;
  for (const rank::Suggestion& each : page) {
    v1::Suggestion& suggestion = *reply.add_suggestions();
    const std::string_view id = view.Id(each.node);
    suggestion.set_node(id.data(), id.size());
    suggestion.set_score(each.score);
    suggestion.set_mutual_count(each.mutual_count);
    suggestion.set_origin(each.mutual_count > 0 ? v1::ORIGIN_TWO_HOP : v1::ORIGIN_POPULAR);
    bytes += id.size() + kSuggestionOverhead;
    if (each.mutual_count == 0 || request.max_named_mutuals() == 0) continue;
    budget.Spend(NameMutuals(view, *query.viewer, each.node, request.max_named_mutuals(), worker,
                             suggestion));
    if (budget.exhausted()) break;
  }
  budget.Spend(bytes);
  return sample;
}

}  // namespace mutuals::api
