#include "server/api/rpcs.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {

using graph::Relation;

absl::Status Validate(const v1::GetStatsRequest& /*request*/, MinRevision& /*min_revision*/) {
  return absl::OkStatus();
}

absl::Status Answer(const v1::GetStatsRequest& /*request*/, Read& read,
                    v1::GetStatsResponse& reply) {
  const graph::Counts& counts = read.view().counts();
  reply.set_node_count(counts.nodes);
  reply.set_edge_count(counts.of(Relation::kEdge));
  reply.set_block_count(counts.of(Relation::kBlock));
  reply.set_dismissal_count(counts.of(Relation::kDismissal));
  reply.set_kind(read.view().kind() == graph::Kind::kFollows ? v1::GRAPH_KIND_FOLLOWS
                                                             : v1::GRAPH_KIND_FRIENDS);
  reply.set_revision(read.state.revision);
  if (read.state.model) reply.set_model(read.state.model->record.name());
  reply.mutable_feed_positions()->insert(read.state.feeds->begin(), read.state.feeds->end());
  return absl::OkStatus();
}

}  // namespace mutuals::api
