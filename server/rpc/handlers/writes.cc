// Validates the write RPCs and turns them into the one form that the engine takes.
#include "server/base/limits.h"
#include "server/rpc/handlers/handlers.h"

namespace mutuals::rpc {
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

absl::Status AddChange(const v1::Change& change, engine::Write& write) {
  switch (change.kind_case()) {
    case v1::Change::kAddEdge:
      return AddPair(change.add_edge(), Action::kLink, Relation::kEdge, write);
    case v1::Change::kRemoveEdge:
      return AddPair(change.remove_edge(), Action::kUnlink, Relation::kEdge, write);
    case v1::Change::kBlock:
      return AddPair(change.block(), Action::kLink, Relation::kBlock, write);
    case v1::Change::kUnblock:
      return AddPair(change.unblock(), Action::kUnlink, Relation::kBlock, write);
    case v1::Change::kDismiss:
      return AddPair(change.dismiss(), Action::kLink, Relation::kDismissal, write);
    case v1::Change::kUndismiss:
      return AddPair(change.undismiss(), Action::kUnlink, Relation::kDismissal, write);
    case v1::Change::kSetVisibility:
      return AddVisibility(change.set_visibility(), write);
    case v1::Change::kDeleteNode:
      RETURN_IF_ERROR(CheckId("delete_node", change.delete_node()));
      write.Add({Action::kDeleteNode, change.delete_node()});
      return absl::OkStatus();
    case v1::Change::KIND_NOT_SET:
      break;
  }
  return Invalid("the change is empty, or of a kind that this server does not know");
}

absl::Status AddFeed(const v1::Feed& feed, engine::Write& write) {
  if (feed.name().empty()) return Invalid("name is empty");
  RETURN_IF_ERROR(CheckAtMost("the length of name", feed.name().size(), limits::kFeedNameBytes));
  RETURN_IF_ERROR(CheckAtMost("the length of expected_position", feed.expected_position().size(),
                              limits::kFeedPositionBytes));
  RETURN_IF_ERROR(CheckAtMost("the length of new_position", feed.new_position().size(),
                              limits::kFeedPositionBytes));
  if (feed.new_position() == feed.expected_position()) {
    return Invalid("new_position equals expected_position, so a retry could not be told apart");
  }
  write.SetFeed(feed.name(), feed.expected_position(), feed.new_position());
  return absl::OkStatus();
}

absl::StatusOr<engine::Write> FromEdges(const google::protobuf::RepeatedPtrField<v1::Edge>& edges,
                                        Action action) {
  engine::Write write;
  RETURN_IF_ERROR(CheckEach("edges", edges, limits::kChangesPerWrite, [&](const v1::Edge& edge) {
    return AddPair(edge, action, Relation::kEdge, write);
  }));
  return write;
}

}  // namespace

absl::StatusOr<engine::Write> ToWrite(const v1::AddEdgesRequest& request) {
  return FromEdges(request.edges(), Action::kLink);
}

absl::StatusOr<engine::Write> ToWrite(const v1::RemoveEdgesRequest& request) {
  return FromEdges(request.edges(), Action::kUnlink);
}

absl::StatusOr<engine::Write> ToWrite(const v1::ImportEdgesRequest& request) {
  return FromEdges(request.edges(), Action::kLink);
}

absl::StatusOr<engine::Write> ToWrite(const v1::WriteRequest& request) {
  engine::Write write;
  RETURN_IF_ERROR(CheckEach("changes", request.changes(), limits::kChangesPerWrite,
                            [&](const v1::Change& change) { return AddChange(change, write); }));
  if (request.has_feed()) RETURN_IF_ERROR(Annotate("feed", AddFeed(request.feed(), write)));
  return write;
}

}  // namespace mutuals::rpc
