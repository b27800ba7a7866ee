// One viewer's page of suggestions, as each RPC that has one gives it.
#pragma once

#include <atomic>

#include "mutuals/v1/mutuals.pb.h"
#include "server/api/context.h"
#include "server/api/resolved_query.h"
#include "server/base/limits.h"

namespace mutuals::api {

// Keeps a reply that is too large from being built before it is refused.
class ReplyBudget {
 public:
  void Spend(size_t bytes) { spent_.fetch_add(bytes, std::memory_order_relaxed); }
  bool exhausted() const { return spent_.load(std::memory_order_relaxed) > limits::kReplyBytes; }

 private:
  std::atomic<size_t> spent_ = 0;
};

absl::Status CheckScorerIsReady(const v1::SuggestFriendsRequest& request,
                                const engine::State& state);

// Returns about how many bytes it added.
size_t FillSuggestion(const rank::Suggestion& ranked, const graph::View& view,
                      const rank::Query& query, const v1::SuggestFriendsRequest& request,
                      Worker& worker, v1::Suggestion& suggestion);

// `request` is valid, and its scorer ready. The page is cut short if `budget` runs out.
RankingMetrics::Sample FillSuggestions(const v1::SuggestFriendsRequest& request,
                                       const engine::State& state, Worker& worker,
                                       ReplyBudget& budget, v1::SuggestFriendsResponse& reply);

}  // namespace mutuals::api
