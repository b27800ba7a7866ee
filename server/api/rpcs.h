// What each RPC does, in the file that is named for it. Nothing here knows of a transport, or of
// threads, queues or tokens.
//
// A read is a Validate and an Answer. Answer may be interrupted by its meter and then run again on
// another thread, so it has no effect until it succeeds. A write is a ToWrite.
#pragma once

#include "mutuals/v1/mutuals.pb.h"
#include "server/api/context.h"
#include "server/api/stream.h"

namespace mutuals::api {

using engine::MinRevision;

absl::Status Validate(const v1::SuggestFriendsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::BatchSuggestFriendsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ExplainSuggestionRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ScorePairsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ListMutualsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::GetStatsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::GetNodeRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ListLinksRequest& request, MinRevision& min_revision);

absl::Status Answer(const v1::SuggestFriendsRequest& request, Read& read,
                    v1::SuggestFriendsResponse& reply);
absl::Status Answer(const v1::BatchSuggestFriendsRequest& request, Read& read,
                    v1::BatchSuggestFriendsResponse& reply);
absl::Status Answer(const v1::ExplainSuggestionRequest& request, Read& read,
                    v1::ExplainSuggestionResponse& reply);
absl::Status Answer(const v1::ScorePairsRequest& request, Read& read,
                    v1::ScorePairsResponse& reply);
absl::Status Answer(const v1::ListMutualsRequest& request, Read& read,
                    v1::ListMutualsResponse& reply);
absl::Status Answer(const v1::GetStatsRequest& request, Read& read, v1::GetStatsResponse& reply);
absl::Status Answer(const v1::GetNodeRequest& request, Read& read, v1::GetNodeResponse& reply);
absl::Status Answer(const v1::ListLinksRequest& request, Read& read, v1::ListLinksResponse& reply);

absl::StatusOr<engine::Write> ToWrite(const v1::AddEdgesRequest& request);
absl::StatusOr<engine::Write> ToWrite(const v1::RemoveEdgesRequest& request);
absl::StatusOr<engine::Write> ToWrite(const v1::WriteRequest& request);
absl::StatusOr<engine::Write> ToWrite(const v1::SetPolicyRequest& request);

absl::Status ImportEdges(Stream& stream);
absl::Status ListNodes(Stream& stream);
absl::Status Export(Stream& stream);
absl::Status Backup(Stream& stream);
absl::Status Tune(Stream& stream);

}  // namespace mutuals::api
