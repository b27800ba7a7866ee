#include "server/api/changes.h"

#include "server/api/validate.h"
#include "server/base/limits.h"
#include "server/base/relations.h"

namespace mutuals::api {
namespace {

using Action = graph::Change::Action;
using graph::Relation;

absl::Status AddPair(const v1::Edge& pair, Action action, Relation relation, engine::Write& write) {
  RETURN_IF_ERROR(CheckPair(pair.source(), pair.target()));
  graph::Change change = {action, pair.source(), pair.target(), relation};
  if (pair.has_time() && action == Action::kLink && relation == Relation::kEdge) {
    ASSIGN_OR_RETURN(change.time, ToPastTime("time", pair.time()));
  }
  write.Add(change);
  return absl::OkStatus();
}

absl::Status AddVisibility(const v1::Visibility& visibility, engine::Write& write) {
  RETURN_IF_ERROR(CheckId("node", visibility.node()));
  graph::Change change = {Action::kSetVisibility, visibility.node()};
  if (visibility.has_suggestible()) change.suggestible = visibility.suggestible();
  if (visibility.has_usable_as_mutual()) change.usable_as_mutual = visibility.usable_as_mutual();
  if (visibility.has_withdrawn()) change.withdrawn = visibility.withdrawn();
  write.Add(change);
  return absl::OkStatus();
}

absl::Status AddLabels(const v1::Labels& message, engine::Write& write) {
  RETURN_IF_ERROR(CheckId("node", message.node()));
  std::vector<graph::Label> labels;
  labels.reserve(message.labels_size());
  for (const auto& [key, value] : message.labels()) {
    RETURN_IF_ERROR(CheckId("a key in labels", key));
    if (!value.empty()) RETURN_IF_ERROR(CheckId("a value in labels", value));
    labels.push_back({key, value});
  }
  write.Add({.action = Action::kSetLabels, .source = message.node(), .labels = labels});
  return CheckAtMost("the number of keys in labels", write.label_keys.size(), limits::kLabelKeys);
}

absl::Status AddSnooze(const v1::Snooze& snooze, engine::Write& write) {
  RETURN_IF_ERROR(CheckPair(snooze.source(), snooze.target()));
  graph::Change change = {snooze.has_until() ? Action::kLink : Action::kUnlink, snooze.source(),
                          snooze.target(), Relation::kSnooze};
  ASSIGN_OR_RETURN(change.until, ToTime("until", snooze.until()));
  write.Add(change);
  return absl::OkStatus();
}

absl::Status AddTouch(const v1::Touch& touch, engine::Write& write) {
  RETURN_IF_ERROR(CheckId("node", touch.node()));
  if (!touch.has_time()) return Invalid("time is missing");
  ASSIGN_OR_RETURN(const graph::Time time, ToPastTime("time", touch.time()));
  write.Add({.action = Action::kTouch, .source = touch.node(), .time = time});
  return absl::OkStatus();
}

absl::Status AddMembership(const v1::Membership& membership, Action action, engine::Write& write) {
  RETURN_IF_ERROR(CheckId("node", membership.node()));
  RETURN_IF_ERROR(CheckId("group", membership.group()));
  write.Add({action, membership.node(), membership.group(), Relation::kMembership});
  return absl::OkStatus();
}

absl::Status AddDeletion(std::string_view field, std::string_view id, Action action,
                         engine::Write& write) {
  RETURN_IF_ERROR(CheckId(field, id));
  write.Add({action, id});
  return absl::OkStatus();
}

// The kind of `change` is one that names a pair. Kinds are numbered as their fields are.
const v1::Edge& PairIn(const v1::Change& change) {
  static const auto* const type = v1::Change::descriptor();
  static const auto* const reflection = v1::Change::GetReflection();
  return static_cast<const v1::Edge&>(
      reflection->GetMessage(change, type->FindFieldByNumber(change.kind_case())));
}

}  // namespace

absl::Status AddChange(const v1::Change& change, engine::Write& write) {
  switch (change.kind_case()) {
    case v1::Change::KIND_NOT_SET:
      return Invalid("the change is empty");
    case v1::Change::kRetractEdge:
      return AddPair(change.retract_edge(), Action::kRetractEdge, Relation::kEdge, write);
    case v1::Change::kSetVisibility:
      return AddVisibility(change.set_visibility(), write);
    case v1::Change::kSetLabels:
      return Annotate("set_labels", AddLabels(change.set_labels(), write));
    case v1::Change::kSnooze:
      return Annotate("snooze", AddSnooze(change.snooze(), write));
    case v1::Change::kTouch:
      return Annotate("touch", AddTouch(change.touch(), write));
    case v1::Change::kJoin:
      return Annotate("join", AddMembership(change.join(), Action::kLink, write));
    case v1::Change::kLeave:
      return Annotate("leave", AddMembership(change.leave(), Action::kUnlink, write));
    case v1::Change::kDeleteNode:
      return AddDeletion("delete_node", change.delete_node(), Action::kDeleteNode, write);
    case v1::Change::kDeleteGroup:
      return AddDeletion("delete_group", change.delete_group(), Action::kDeleteGroup, write);
    default:
      if (const RelationInfo* info = FindRelation(&RelationInfo::api_link, change.kind_case())) {
        return AddPair(PairIn(change), Action::kLink, info->relation, write);
      }
      return AddPair(PairIn(change), Action::kUnlink,
                     FindRelation(&RelationInfo::api_unlink, change.kind_case())->relation, write);
  }
}

absl::StatusOr<engine::Write> WriteOfEdges(
    const google::protobuf::RepeatedPtrField<v1::Edge>& edges, Action action) {
  engine::Write write;
  RETURN_IF_ERROR(CheckEach("edges", edges, limits::kChangesPerWrite, [&](const v1::Edge& edge) {
    return AddPair(edge, action, Relation::kEdge, write);
  }));
  return write;
}

}  // namespace mutuals::api
