#include "server/api/rpcs.h"
#include "server/api/suggestion_page.h"
#include "server/api/validate.h"

namespace mutuals::api {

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
  RETURN_IF_ERROR(CheckEach("exclude", request.exclude(), limits::kIdsPerList,
                            [](const std::string& id) { return CheckId("the id", id); }));
  return min_revision.RaiseTo(request.min_revision());
}

absl::Status Answer(const v1::SuggestFriendsRequest& request, Read& read,
                    v1::SuggestFriendsResponse& reply) {
  RETURN_IF_ERROR(CheckScorerIsReady(request, read.state));
  ReplyBudget budget;
  read.service.ranking_metrics.Record(
      FillSuggestions(request, read.state, read.worker, budget, reply));
  return budget.exhausted() ? ReplyTooLarge() : absl::OkStatus();
}

}  // namespace mutuals::api
