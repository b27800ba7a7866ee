#include <vector>

#include "server/api/rpcs.h"
#include "server/api/suggestion_page.h"
#include "server/api/validate.h"

namespace mutuals::api {
namespace {

// The work of a typical query, by which a batch is judged before it begins.
constexpr uint64_t kTypicalWork = 10'000;

}  // namespace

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
    samples[i] = FillSuggestions(request.requests(i), read.state, worker, budget,
                                 *reply.mutable_responses(i));
  });
  if (budget.exhausted()) return ReplyTooLarge();
  for (const RankingMetrics::Sample& sample : samples) read.service.ranking_metrics.Record(sample);
  return absl::OkStatus();
}

}  // namespace mutuals::api
