#include "server/api/rpcs.h"
#include "server/api/suggestion_page.h"
#include "server/api/validate.h"

namespace mutuals::api {
namespace {

absl::Status CheckFilter(const v1::Filter& filter) {
  RETURN_IF_ERROR(CheckId("key", filter.key()));
  const int conditions =
      !filter.any_of().empty() + !filter.none_of().empty() + filter.same_as_viewer();
  if (conditions != 1) {
    return Invalid("it needs exactly one of any_of, none_of and same_as_viewer, and has {}",
                   conditions);
  }
  RETURN_IF_ERROR(CheckIds("any_of", filter.any_of(), limits::kValuesPerFilter, "the value"));
  return CheckIds("none_of", filter.none_of(), limits::kValuesPerFilter, "the value");
}

absl::Status CheckWaysToAsk(const v1::SuggestFriendsRequest& request) {
  RETURN_IF_ERROR(CheckIds("seeds", request.seeds(), limits::kIdsPerList));
  if (!request.rotation().empty()) RETURN_IF_ERROR(CheckId("rotation", request.rotation()));
  if (request.has_candidates()) {
    RETURN_IF_ERROR(
        CheckIds("candidates.nodes", request.candidates().nodes(), limits::kIdsPerList));
    if (request.fill_with_popular()) {
      return Invalid("candidates cannot be combined with fill_with_popular");
    }
  }
  if (request.similar_to().empty()) return absl::OkStatus();
  if (!request.seeds().empty()) return Invalid("similar_to cannot be combined with seeds");
  if (request.scorer() == v1::SCORER_LEARNED) {
    return Invalid("similar_to cannot be combined with the scorer SCORER_LEARNED");
  }
  return CheckId("similar_to", request.similar_to());
}

}  // namespace

absl::Status Validate(const v1::SuggestFriendsRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckId("node", request.node()));
  RETURN_IF_ERROR(CheckAtMost("limit", request.limit(), limits::kSuggestions));
  RETURN_IF_ERROR(
      CheckAtMost("max_named_mutuals", request.max_named_mutuals(), limits::kNamedMutuals));
  RETURN_IF_ERROR(
      CheckAtMost("max_named_groups", request.max_named_groups(), limits::kNamedGroups));
  if (request.has_active_within()) {
    RETURN_IF_ERROR(
        ToDuration("active_within", request.active_within(), limits::kActiveWithin).status());
  }
  if (!v1::Scorer_IsValid(request.scorer())) {
    return Invalid("scorer {} is not one that this server knows",
                   static_cast<int>(request.scorer()));
  }
  RETURN_IF_ERROR(CheckIds("exclude", request.exclude(), limits::kIdsPerList));
  RETURN_IF_ERROR(CheckEach("filters", request.filters(), limits::kFilters, CheckFilter));
  RETURN_IF_ERROR(CheckWaysToAsk(request));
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
