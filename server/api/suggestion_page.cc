#include "server/api/suggestion_page.h"

#include <vector>

#include "core/rank/pair.h"
#include "core/rank/suggest.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {
namespace {

// Less than the encoding adds to each suggestion, and to each named mutual.
constexpr size_t kSuggestionOverhead = 6;
constexpr size_t kMutualOverhead = 2;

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

size_t FillSuggestion(const rank::Suggestion& ranked, const graph::View& view,
                      const rank::Query& query, uint32_t max_named_mutuals, Worker& worker,
                      v1::Suggestion& suggestion) {
  const std::string_view id = rank::IdOf(view, query, ranked.node);
  suggestion.set_node(id.data(), id.size());
  suggestion.set_score(ranked.score);
  suggestion.set_mutual_count(ranked.mutual_count);
  suggestion.set_origin(ranked.mutual_count > 0 ? v1::ORIGIN_TWO_HOP
                        : query.candidates      ? v1::ORIGIN_GIVEN
                                                : v1::ORIGIN_POPULAR);
  size_t bytes = id.size() + kSuggestionOverhead;
  // Only the viewer's own neighbours are named: never a mere seed, nor another's followers.
  if (max_named_mutuals > 0 && ranked.mutual_count > 0 && rank::IfPresent(query.viewer) &&
      !query.similar_to) {
    bytes += NameMutuals(view, *query.viewer, ranked.node, max_named_mutuals, worker, suggestion);
  }
  return bytes;
}

RankingMetrics::Sample FillSuggestions(const v1::SuggestFriendsRequest& request,
                                       const engine::State& state, Worker& worker,
                                       ReplyBudget& budget, v1::SuggestFriendsResponse& reply) {
  const graph::View& view = *state.view;
  const ResolvedQuery resolved(request, state, worker.meter);
  const rank::Query& query = resolved.query();
  if (query.scorer == rank::Scorer::kLearned) reply.set_model(state.model->record.name());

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
    bytes += FillSuggestion(each, view, query, request.max_named_mutuals(), worker,
                            *reply.add_suggestions());
    if (bytes > limits::kReplyBytes) break;
  }
  budget.Spend(bytes);
  return sample;
}

}  // namespace mutuals::api
