// Every way in which a node can name another or a group, with all that each is called outside the
// core.
//
// To add one, add it to graph::Relation and to both protos, and give it a row here.
#pragma once

#include <algorithm>
#include <string_view>

#include "core/graph/node.h"
#include "mutuals/storage/v1/storage.pb.h"
#include "mutuals/v1/mutuals.pb.h"

namespace mutuals {

struct RelationInfo {
  graph::Relation relation;
  // As in "3 blocks".
  std::string_view singular;
  std::string_view plural;
  // The header of an exported file.
  std::string_view source_column;
  std::string_view target_column;
  // Whether a link keeps someone out of suggestions. A full server still takes these.
  bool protective;

  v1::Relation api;
  v1::Change::KindCase api_link;
  v1::Change::KindCase api_unlink;

  storage::v1::Relation stored;
  storage::v1::Operation stored_link;
  storage::v1::Operation stored_unlink;
};

inline constexpr RelationInfo kRelationTable[] = {
    {.relation = graph::Relation::kEdge,
     .singular = "edge",
     .plural = "edges",
     .source_column = "source",
     .target_column = "target",
     .protective = false,
     .api = v1::RELATION_EDGE,
     .api_link = v1::Change::kAddEdge,
     .api_unlink = v1::Change::kRemoveEdge,
     .stored = storage::v1::RELATION_EDGE,
     .stored_link = storage::v1::OPERATION_ADD_EDGE,
     .stored_unlink = storage::v1::OPERATION_REMOVE_EDGE},
    {.relation = graph::Relation::kBlock,
     .singular = "block",
     .plural = "blocks",
     .source_column = "blocker",
     .target_column = "blocked",
     .protective = true,
     .api = v1::RELATION_BLOCK,
     .api_link = v1::Change::kBlock,
     .api_unlink = v1::Change::kUnblock,
     .stored = storage::v1::RELATION_BLOCK,
     .stored_link = storage::v1::OPERATION_BLOCK,
     .stored_unlink = storage::v1::OPERATION_UNBLOCK},
    {.relation = graph::Relation::kDismissal,
     .singular = "dismissal",
     .plural = "dismissals",
     .source_column = "dismisser",
     .target_column = "dismissed",
     .protective = true,
     .api = v1::RELATION_DISMISSAL,
     .api_link = v1::Change::kDismiss,
     .api_unlink = v1::Change::kUndismiss,
     .stored = storage::v1::RELATION_DISMISSAL,
     .stored_link = storage::v1::OPERATION_DISMISS,
     .stored_unlink = storage::v1::OPERATION_UNDISMISS},
    {.relation = graph::Relation::kPending,
     .singular = "pending request",
     .plural = "pending requests",
     .source_column = "requester",
     .target_column = "requested",
     .protective = true,
     .api = v1::RELATION_PENDING,
     .api_link = v1::Change::kAddPending,
     .api_unlink = v1::Change::kRemovePending,
     .stored = storage::v1::RELATION_PENDING,
     .stored_link = storage::v1::OPERATION_ADD_PENDING,
     .stored_unlink = storage::v1::OPERATION_REMOVE_PENDING},
    // The API has one change for both, which is a Snooze and not an Edge.
    {.relation = graph::Relation::kSnooze,
     .singular = "snooze",
     .plural = "snoozes",
     .source_column = "snoozer",
     .target_column = "snoozed",
     .protective = true,
     .api = v1::RELATION_SNOOZE,
     .api_link = v1::Change::kSnooze,
     .api_unlink = v1::Change::kSnooze,
     .stored = storage::v1::RELATION_SNOOZE,
     .stored_link = storage::v1::OPERATION_SNOOZE,
     .stored_unlink = storage::v1::OPERATION_UNSNOOZE},
    // Its changes are Memberships and not Edges.
    {.relation = graph::Relation::kMembership,
     .singular = "membership",
     .plural = "memberships",
     .source_column = "node",
     .target_column = "group",
     .protective = false,
     .api = v1::RELATION_MEMBERSHIP,
     .api_link = v1::Change::kJoin,
     .api_unlink = v1::Change::kLeave,
     .stored = storage::v1::RELATION_MEMBERSHIP,
     .stored_link = storage::v1::OPERATION_JOIN,
     .stored_unlink = storage::v1::OPERATION_LEAVE},
};

static_assert(std::ranges::equal(kRelationTable, graph::kRelations, {}, &RelationInfo::relation),
              "each relation has one row, in the order of the enum");

constexpr const RelationInfo& InfoOf(graph::Relation relation) {
  return kRelationTable[static_cast<size_t>(relation)];
}

// The row whose `column` holds `value`, or null: FindRelation(&RelationInfo::api, value).
template <typename Column, typename Value>
constexpr const RelationInfo* FindRelation(Column RelationInfo::*column, Value value) {
  for (const RelationInfo& row : kRelationTable) {
    if (row.*column == value) return &row;
  }
  return nullptr;
}

}  // namespace mutuals
