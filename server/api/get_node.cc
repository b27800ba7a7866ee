#include "server/api/node_labels.h"
#include "server/api/rpcs.h"
#include "server/api/validate.h"

namespace mutuals::api {

using graph::Direction;
using graph::Relation;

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
  reply.set_withdrawn(visibility.withdrawn);
  reply.set_following_count(count(Relation::kEdge, Direction::kOutgoing));
  reply.set_follower_count(count(Relation::kEdge, Direction::kIncoming));
  reply.set_block_count(count(Relation::kBlock, Direction::kOutgoing));
  reply.set_blocked_by_count(count(Relation::kBlock, Direction::kIncoming));
  reply.set_dismissal_count(count(Relation::kDismissal, Direction::kOutgoing));
  reply.set_dismissed_by_count(count(Relation::kDismissal, Direction::kIncoming));
  reply.set_pending_count(count(Relation::kPending, Direction::kOutgoing));
  reply.set_pending_by_count(count(Relation::kPending, Direction::kIncoming));
  reply.set_snooze_count(count(Relation::kSnooze, Direction::kOutgoing));
  reply.set_snoozed_by_count(count(Relation::kSnooze, Direction::kIncoming));
  reply.set_group_count(count(Relation::kMembership, Direction::kOutgoing));
  const graph::Activity activity = node ? view.timeline()[*node] : graph::Activity();
  if (activity.last_active != graph::kNever)
    reply.mutable_last_active()->set_seconds(activity.last_active);
  if (!activity.edges.empty()) reply.mutable_first_edge_time()->set_seconds(activity.edges.first);
  if (node) FillLabels(view, *node, *reply.mutable_labels());
  reply.set_revision(read.state.revision);
  return absl::OkStatus();
}

}  // namespace mutuals::api
