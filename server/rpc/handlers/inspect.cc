// GetStats, GetNode and ListLinks.
#include "server/engine/tuned_model.h"
#include "server/rpc/handlers/handlers.h"
#include "server/rpc/handlers/paging.h"

namespace mutuals::rpc {

using graph::Direction;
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

absl::Status Validate(const v1::GetNodeRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckId("node", request.node()));
  return min_revision.RaiseTo(request.min_revision());
}

absl::Status Answer(const v1::GetNodeRequest& request, Read& read, v1::GetNodeResponse& reply) {
  const graph::View& view = read.view();
  const auto node = view.Find(request.node());
  const graph::Visibility visibility =
      node ? graph::VisibilityOf(view.In(*node)) : graph::Visibility();
  const auto count = [&](Relation relation, Direction direction) {
    return node ? view.Links(*node, relation, direction).size() : 0;
  };
  reply.set_node_known(node && view.Known(*node));
  reply.set_degree(node ? view.Degree(*node) : 0);
  reply.set_suggestible(visibility.suggestible);
  reply.set_usable_as_mutual(visibility.usable_as_mutual);
  reply.set_following_count(count(Relation::kEdge, Direction::kOutgoing));
  reply.set_follower_count(count(Relation::kEdge, Direction::kIncoming));
  reply.set_block_count(count(Relation::kBlock, Direction::kOutgoing));
  reply.set_blocked_by_count(count(Relation::kBlock, Direction::kIncoming));
  reply.set_dismissal_count(count(Relation::kDismissal, Direction::kOutgoing));
  reply.set_dismissed_by_count(count(Relation::kDismissal, Direction::kIncoming));
  reply.set_revision(read.state.revision);
  return absl::OkStatus();
}

absl::Status Validate(const v1::ListLinksRequest& request, MinRevision& min_revision) {
  RETURN_IF_ERROR(CheckId("node", request.node()));
  RETURN_IF_ERROR(ToRelation(request.relation()).status());
  return ValidatePaging(request, min_revision);
}

absl::Status Answer(const v1::ListLinksRequest& request, Read& read, v1::ListLinksResponse& reply) {
  std::vector<rank::Mutual> nodes;
  if (const auto node = read.view().Find(request.node())) {
    const graph::NodeSet links =
        read.view().Links(*node, *ToRelation(request.relation()),
                          request.incoming() ? Direction::kIncoming : Direction::kOutgoing);
    read.worker.meter.Expect(links.size() * rank::kLookupWork);
    nodes.reserve(links.size());
    // With no degrees to tell them apart, they are paged by id alone.
    links.ForEach([&](graph::Node each) { nodes.push_back({each, 0}); });
  }
  FillPage(request, read.state, std::move(nodes), read.worker.meter, reply, *reply.mutable_nodes());
  return absl::OkStatus();
}

}  // namespace mutuals::rpc
