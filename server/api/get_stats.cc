#include <google/protobuf/util/time_util.h>

#include "server/api/rpcs.h"
#include "server/base/wall_clock.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {
namespace {

using graph::Relation;

v1::Policy ToApi(const graph::Policy& policy) {
  v1::Policy result;
  result.mutable_must_match()->Assign(policy.must_match.begin(), policy.must_match.end());
  if (policy.removal_cooldown > graph::Duration::zero()) {
    *result.mutable_removal_cooldown() =
        google::protobuf::util::TimeUtil::MicrosecondsToDuration(policy.removal_cooldown.count());
  }
  return result;
}

}  // namespace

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
  reply.set_pending_count(counts.of(Relation::kPending));
  reply.set_snooze_count(counts.of(Relation::kSnooze));
  reply.set_group_count(counts.groups);
  reply.set_membership_count(counts.of(Relation::kMembership));
  if (const graph::Second clock = read.view().timeline().clock(); clock != graph::kNever) {
    reply.mutable_latest_edge_time()->set_seconds(clock);
  }
  for (const auto& column : read.view().labels().columns()) {
    (*reply.mutable_label_counts())[column->key()] = column->size();
  }
  *reply.mutable_policy() = ToApi(read.view().policy());
  reply.set_kind(read.view().kind() == graph::Kind::kFollows ? v1::GRAPH_KIND_FOLLOWS
                                                             : v1::GRAPH_KIND_FRIENDS);
  reply.set_revision(read.state.revision);
  if (read.state.model) {
    reply.mutable_model()->assign(read.state.model->name());
    reply.set_model_outdated(read.state.model->outdated);
  }
  for (const auto& [name, feed] : *read.state.feeds) {
    (*reply.mutable_feed_positions())[name] = feed.position;
    if (feed.as_of) (*reply.mutable_feed_as_of())[name] = ToTimestamp(*feed.as_of);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::api
