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

// The kind of `change` is one that names a pair. Kinds are numbered as their fields are.
const v1::Edge& PairIn(const v1::Change& change) {
  static const auto* const type = v1::Change::descriptor();
  static const auto* const reflection = v1::Change::GetReflection();
  return static_cast<const v1::Edge&>(
      reflection->GetMessage(change, type->FindFieldByNumber(change.kind_case())));
}

}  // namespace

absl::Status AddChange(const v1::Change& change, engine::Write& write) {
  const v1::Change::KindCase kind = change.kind_case();
  for (const RelationInfo& info : kRelationTable) {
    if (kind == info.api_link) return AddPair(PairIn(change), Action::kLink, info.relation, write);
    if (kind == info.api_unlink)
      return AddPair(PairIn(change), Action::kUnlink, info.relation, write);
  }
  if (change.has_set_visibility()) return AddVisibility(change.set_visibility(), write);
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
