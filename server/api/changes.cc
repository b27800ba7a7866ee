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
  write.Add({action, pair.source(), pair.target(), relation});
  return absl::OkStatus();
}

absl::Status AddVisibility(const v1::Visibility& visibility, engine::Write& write) {
  RETURN_IF_ERROR(CheckId("node", visibility.node()));
  graph::Change change = {Action::kSetVisibility, visibility.node()};
  if (visibility.has_suggestible()) change.suggestible = visibility.suggestible();
  if (visibility.has_usable_as_mutual()) change.usable_as_mutual = visibility.usable_as_mutual();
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

// The kind of `change` is one that names a pair. Kinds are numbered as their fields are.
const v1::Edge& PairIn(const v1::Change& change) {
  static const auto* const type = v1::Change::descriptor();
  static const auto* const reflection = v1::Change::GetReflection();
  return static_cast<const v1::Edge&>(
      reflection->GetMessage(change, type->FindFieldByNumber(change.kind_case())));
}

}  // namespace

absl::Status AddChange(const v1::Change& change, engine::Write& write) {
  if (change.has_snooze()) return Annotate("snooze", AddSnooze(change.snooze(), write));
  const v1::Change::KindCase kind = change.kind_case();
  for (const RelationInfo& info : kRelationTable) {
    if (kind == info.api_link) return AddPair(PairIn(change), Action::kLink, info.relation, write);
    if (kind == info.api_unlink)
      return AddPair(PairIn(change), Action::kUnlink, info.relation, write);
  }
  if (change.has_set_visibility()) return AddVisibility(change.set_visibility(), write);
  if (change.has_set_labels()) return Annotate("set_labels", AddLabels(change.set_labels(), write));
  if (!change.has_delete_node()) return Invalid("the change is empty");
  RETURN_IF_ERROR(CheckId("delete_node", change.delete_node()));
  write.Add({Action::kDeleteNode, change.delete_node()});
  return absl::OkStatus();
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
