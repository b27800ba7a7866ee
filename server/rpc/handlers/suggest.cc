// SuggestFriends and BatchSuggestFriends.
#include "core/rank/suggest.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/rank/learned/suggest.h"
#include "core/rank/pair.h"
#include "server/base/limits.h"
#include "server/base/scorers.h"
#include "server/engine/tuned_model.h"
#include "server/rpc/handlers/handlers.h"

namespace mutuals::rpc {
namespace {

// The work of a typical query, by which a batch is judged before it begins.
constexpr uint64_t kTypicalWork = 10'000;
// Less than the encoding adds to each suggestion, and to each named mutual.
constexpr size_t kSuggestionOverhead = 6;
constexpr size_t kMutualOverhead = 2;

absl::Status CheckScorerIsReady(const v1::SuggestFriendsRequest& request,
                                const engine::State& state) {
  if (request.scorer() != v1::SCORER_LEARNED || (state.model && state.model->usable))
    return absl::OkStatus();
  return Error(Code::kFailedPrecondition, "the learned scorer {}; run `mutuals tune`",
               state.model ? "was fitted by another version of Mutuals" : "has no model yet");
}

// Keeps a reply that is too large from being built before it is refused.
class ReplyBudget {
 public:
  void Spend(size_t bytes) { spent_.fetch_add(bytes, std::memory_order_relaxed); }
  bool exhausted() const { return spent_.load(std::memory_order_relaxed) > limits::kReplyBytes; }

 private:
  std::atomic<size_t> spent_ = 0;
};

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

RankingMetrics::Sample SuggestOne(const v1::SuggestFriendsRequest& request,
                                  const engine::State& state, Worker& worker, ReplyBudget& budget,
                                  v1::SuggestFriendsResponse& reply) {
  const graph::View& view = *state.view;
  const std::vector<graph::Node> excluded = FindExcluded(request, view, worker.meter);
  const rank::Query query = {
      .viewer = view.Find(request.node()),
      .scorer = FromApi(request.scorer()),
      .limit = request.limit() == 0 ? limits::kDefaultSuggestions : request.limit(),
      .min_mutuals = request.min_mutuals(),
      .exclude = excluded,
      .fill_with_popular = request.fill_with_popular()};

  const bool learned = query.scorer == rank::Scorer::kLearned;
  if (learned) reply.set_model(state.model->record.name());

  const uint64_t paths_before = worker.meter.paths();
  const auto began = engine::Clock::now();
  const std::vector<rank::Suggestion> page =
      learned
          ? rank::learned::Suggest(*state.model->usable, view, query, worker.scratch, worker.meter)
          : rank::Suggest(view, query, worker.scratch, worker.meter);
  const RankingMetrics::Sample sample = {query.scorer, engine::Clock::now() - began,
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

}  // namespace

absl::Status Validate(const v1::SuggestFriendsRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckId("node", request.node()));
  RETURN_IF_ERROR(CheckAtMost("limit", request.limit(), limits::kSuggestions));
  RETURN_IF_ERROR(
      CheckAtMost("max_named_mutuals", request.max_named_mutuals(), limits::kNamedMutuals));
  if (!v1::Scorer_IsValid(request.scorer())) {
    return Invalid("scorer {} is not one that this server knows",
                   static_cast<int>(request.scorer()));
  }
  if (request.fill_with_popular() && request.min_mutuals() > 0) {
    return Invalid("fill_with_popular cannot be combined with min_mutuals");
  }
  RETURN_IF_ERROR(CheckEach("exclude", request.exclude(), limits::kExcludedIds,
                            [](const std::string& id) { return CheckId("the id", id); }));
  return min_revision.RaiseTo(request.min_revision());
}

absl::Status Answer(const v1::SuggestFriendsRequest& request, Read& read,
                    v1::SuggestFriendsResponse& reply) {
  RETURN_IF_ERROR(CheckScorerIsReady(request, read.state));
  ReplyBudget budget;
  read.metrics.Record(SuggestOne(request, read.state, read.worker, budget, reply));
  return budget.exhausted() ? ReplyTooLarge() : absl::OkStatus();
}

absl::Status Validate(const v1::BatchSuggestFriendsRequest& request, MinRevision& min_revision) {
  return CheckEach(
      "requests", request.requests(), limits::kRequestsPerBatch,
      [&](const v1::SuggestFriendsRequest& each) { return Validate(each, min_revision); });
}

absl::Status Answer(const v1::BatchSuggestFriendsRequest& request, Read& read,
                    v1::BatchSuggestFriendsResponse& reply) {
  for (const auto& each : request.requests()) RETURN_IF_ERROR(CheckScorerIsReady(each, read.state));
  const int count = request.requests_size();
  read.worker.meter.Expect(count * kTypicalWork);
  for (int i = 0; i < count; ++i) reply.add_responses();

  ReplyBudget budget;
  std::vector<RankingMetrics::Sample> samples(count);
  read.for_each(count, [&](size_t i, Worker& worker) {
    if (budget.exhausted()) return;
    samples[i] =
        SuggestOne(request.requests(i), read.state, worker, budget, *reply.mutable_responses(i));
  });
  if (budget.exhausted()) return ReplyTooLarge();
  for (const RankingMetrics::Sample& sample : samples) read.metrics.Record(sample);
  return absl::OkStatus();
}

}  // namespace mutuals::rpc
