// What each RPC does. Nothing here knows of threads, queues or tokens.
//
// A read is a Validate and an Answer. Answer may be interrupted by its meter and then run again on
// another thread, so it has no effect until it succeeds. A write is a ToWrite.
#pragma once

#include <functional>

#include "core/rank/meter.h"
#include "core/rank/scratch.h"
#include "mutuals/v1/mutuals.pb.h"
#include "server/engine/state.h"
#include "server/engine/write.h"
#include "server/rpc/handlers/stream.h"
#include "server/rpc/handlers/validate.h"
#include "server/rpc/rpc_metrics.h"

namespace mutuals::rpc {

// One thread's share of a read.
struct Worker {
  rank::Scratch& scratch;
  rank::Meter& meter;
};

struct Read {
  using Item = std::function<void(size_t index, Worker& worker)>;

  const graph::View& view() const { return *state.view; }

  const engine::State& state;
  RankingMetrics& metrics;
  Worker worker;
  // Runs an item for each index below `count`, on several threads if they are to be had.
  std::function<void(size_t count, const Item& item)> for_each;
};

absl::Status Validate(const v1::SuggestFriendsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::BatchSuggestFriendsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ScorePairsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ListMutualsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::GetStatsRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::GetNodeRequest& request, MinRevision& min_revision);
absl::Status Validate(const v1::ListLinksRequest& request, MinRevision& min_revision);

absl::Status Answer(const v1::SuggestFriendsRequest& request, Read& read,
                    v1::SuggestFriendsResponse& reply);
absl::Status Answer(const v1::BatchSuggestFriendsRequest& request, Read& read,
                    v1::BatchSuggestFriendsResponse& reply);
absl::Status Answer(const v1::ScorePairsRequest& request, Read& read,
                    v1::ScorePairsResponse& reply);
absl::Status Answer(const v1::ListMutualsRequest& request, Read& read,
                    v1::ListMutualsResponse& reply);
absl::Status Answer(const v1::GetStatsRequest& request, Read& read, v1::GetStatsResponse& reply);
absl::Status Answer(const v1::GetNodeRequest& request, Read& read, v1::GetNodeResponse& reply);
absl::Status Answer(const v1::ListLinksRequest& request, Read& read, v1::ListLinksResponse& reply);

absl::StatusOr<engine::Write> ToWrite(const v1::AddEdgesRequest& request);
absl::StatusOr<engine::Write> ToWrite(const v1::RemoveEdgesRequest& request);
absl::StatusOr<engine::Write> ToWrite(const v1::ImportEdgesRequest& request);
absl::StatusOr<engine::Write> ToWrite(const v1::WriteRequest& request);

absl::Status ImportEdges(Stream& stream);
absl::Status ListNodes(Stream& stream);
absl::Status Export(Stream& stream);
absl::Status Backup(Stream& stream);
absl::Status Tune(Stream& stream);

}  // namespace mutuals::rpc
