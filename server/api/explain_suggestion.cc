#include <utility>

#include "core/rank/explain.h"
#include "server/api/rpcs.h"
#include "server/api/suggestion_page.h"
#include "server/api/validate.h"

namespace mutuals::api {
namespace {

constexpr std::pair<rank::Reason, v1::Reason> kReasons[] = {
    {rank::kSelf, v1::REASON_SELF},
    {rank::kConnected, v1::REASON_CONNECTED},
    {rank::kBlocked, v1::REASON_BLOCKED},
    {rank::kDismissed, v1::REASON_DISMISSED},
    {rank::kSnoozed, v1::REASON_SNOOZED},
    {rank::kPending, v1::REASON_PENDING},
    {rank::kNotSuggestible, v1::REASON_NOT_SUGGESTIBLE},
    {rank::kExcluded, v1::REASON_EXCLUDED},
    {rank::kPolicy, v1::REASON_POLICY},
    {rank::kFilter, v1::REASON_FILTER},
    {rank::kInactive, v1::REASON_INACTIVE},
    {rank::kTooFewMutuals, v1::REASON_TOO_FEW_MUTUALS},
    {rank::kNotACandidate, v1::REASON_NOT_A_CANDIDATE},
};
static_assert(std::size(kReasons) == v1::Reason_MAX);

}  // namespace

absl::Status Validate(const v1::ExplainSuggestionRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(Annotate("request", Validate(request.request(), min_revision)));
  return CheckId("target", request.target());
}

absl::Status Answer(const v1::ExplainSuggestionRequest& request, Read& read,
                    v1::ExplainSuggestionResponse& reply) {
  RETURN_IF_ERROR(CheckScorerIsReady(request.request(), read.state));
  ResolvedQuery resolved(request.request(), read.state, read.worker.meter);
  const graph::Node target = resolved.Resolve(request.target());
  rank::Query query = resolved.query();
  query.limit = limits::kSuggestions;
  query.rotation = {};
  const rank::Explanation explanation =
      rank::Explain(read.view(), query, target, read.worker.scratch, read.worker.meter);

  for (const auto& [reason, api_reason] : kReasons) {
    if ((explanation.reasons & reason) != 0) reply.add_reasons(api_reason);
  }
  reply.set_rank(explanation.rank);
  if (explanation.suggestion) {
    FillSuggestion(*explanation.suggestion, read.view(), query, request.request(), read.worker,
                   *reply.mutable_suggestion());
  }
  reply.set_revision(read.state.revision);
  return absl::OkStatus();
}

}  // namespace mutuals::api
