#include "server/api/suggestion_page.h"

#include <vector>

#include "core/rank/pair.h"
#include "core/rank/suggest.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {
namespace {

// Less than the encoding adds to each suggestion, and to each named mutual or group.
constexpr size_t kSuggestionOverhead = 6;
constexpr size_t kNameOverhead = 2;

// Returns the bytes that it added.
size_t NameMostTelling(const graph::View& view, std::vector<rank::Mutual> shared, uint32_t count,
                       google::protobuf::RepeatedPtrField<std::string>& names) {
  rank::KeepMostTelling(view, count, shared);
  size_t bytes = 0;
  for (const rank::Mutual each : shared) {
    bytes += names.Add()->assign(view.Id(each.node)).size() + kNameOverhead;
  }
  return bytes;
}

// Says what the viewer and `ranked` have in common, and returns the bytes that it added.
size_t FillShared(const rank::Suggestion& ranked, const graph::View& view, graph::Node viewer,
                  const v1::SuggestFriendsRequest& request, Worker& worker,
                  v1::Suggestion& suggestion) {
  size_t bytes = 0;
  if (request.max_named_mutuals() > 0 && ranked.mutual_count > 0) {
    bytes += NameMostTelling(
        view, rank::FindMutuals(view, viewer, ranked.node, worker.scratch, worker.meter),
        request.max_named_mutuals(), *suggestion.mutable_mutuals());
  }
  if (view.counts().groups == 0) return bytes;
  auto groups = rank::FindSharedGroups(view, viewer, ranked.node, worker.scratch, worker.meter);
  suggestion.set_shared_group_count(groups.size());
  return bytes + NameMostTelling(view, std::move(groups), request.max_named_groups(),
                                 *suggestion.mutable_groups());
}

v1::Origin OriginOf(const v1::Suggestion& suggestion, const rank::Query& query) {
  if (suggestion.mutual_count() > 0) return v1::ORIGIN_TWO_HOP;
  if (suggestion.shared_group_count() > 0 && query.FillsFromGroups()) return v1::ORIGIN_GROUP;
  return query.candidates ? v1::ORIGIN_GIVEN : v1::ORIGIN_POPULAR;
}

}  // namespace

absl::Status CheckScorerIsReady(const v1::SuggestFriendsRequest& request,
                                const engine::State& state) {
  if (request.scorer() != v1::SCORER_LEARNED || state.model) return absl::OkStatus();
  return absl::FailedPreconditionError("the learned scorer has no model yet; run `mutuals tune`");
}

size_t FillSuggestion(const rank::Suggestion& ranked, const graph::View& view,
                      const rank::Query& query, const v1::SuggestFriendsRequest& request,
                      Worker& worker, v1::Suggestion& suggestion) {
  const std::string_view id = rank::IdOf(view, query, ranked.node);
  suggestion.set_node(id.data(), id.size());
  suggestion.set_score(ranked.score);
  suggestion.set_mutual_count(ranked.mutual_count);
  size_t bytes = id.size() + kSuggestionOverhead;
  // Only the viewer's own neighbours are named: never a mere seed, nor another's followers.
  if (rank::IfPresent(query.viewer) && rank::IfPresent(ranked.node) && !query.similar_to) {
    bytes += FillShared(ranked, view, *query.viewer, request, worker, suggestion);
  }
  suggestion.set_origin(OriginOf(suggestion, query));
  return bytes;
}

RankingMetrics::Sample FillSuggestions(const v1::SuggestFriendsRequest& request,
                                       const engine::State& state, Worker& worker,
                                       ReplyBudget& budget, v1::SuggestFriendsResponse& reply) {
  const graph::View& view = *state.view;
  const ResolvedQuery resolved(request, state, worker.meter);
  const rank::Query& query = resolved.query();
  if (query.scorer == rank::Scorer::kLearned) reply.mutable_model()->assign(state.model->name());

  const uint64_t paths_before = worker.meter.paths();
  const auto began = Clock::now();
  const std::vector<rank::Suggestion> page =
      rank::Suggest(view, query, worker.scratch, worker.meter);
  const RankingMetrics::Sample sample = {query.scorer, Clock::now() - began,
                                         worker.meter.paths() - paths_before, page.empty()};

  for (const rank::Suggestion& each : page) {
    if (each.node < rank::kFirstAbsent) view.PrefetchId(each.node);
  }
  worker.meter.Spend((page.size() + 1) * 8 * rank::kLookupWork);
  reply.set_node_known(rank::IfPresent(query.viewer) && view.Known(*query.viewer));
  reply.set_revision(state.revision);
  reply.mutable_suggestions()->Reserve(page.size());
  size_t bytes = 0;
  for (const rank::Suggestion& each : page) {
    bytes += FillSuggestion(each, view, query, request, worker, *reply.add_suggestions());
    if (bytes > limits::kReplyBytes) break;
  }
  budget.Spend(bytes);
  return sample;
}

}  // namespace mutuals::api
