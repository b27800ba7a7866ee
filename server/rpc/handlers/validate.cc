#include "server/rpc/handlers/validate.h"

#include "server/base/limits.h"

namespace mutuals::rpc {

absl::Status ReplyTooLarge() {
  return Error(
      Code::kResourceExhausted,
      "the reply would pass {} MiB; lower limit, max_named_mutuals or the number of requests",
      limits::kReplyBytes >> 20);
}

absl::Status CheckId(std::string_view field, std::string_view id) {
  if (id.empty()) return Invalid("{} is empty", field);
  if (id.size() <= limits::kIdBytes) return absl::OkStatus();
  return Invalid("{} is {} bytes long, but the limit is {}", field, id.size(), limits::kIdBytes);
}

absl::Status CheckPair(std::string_view source, std::string_view target) {
  RETURN_IF_ERROR(CheckId("source", source));
  RETURN_IF_ERROR(CheckId("target", target));
  if (source == target) return Invalid("source and target are the same node (a self-pair)");
  return absl::OkStatus();
}

absl::Status CheckAtMost(std::string_view field, size_t value, size_t limit) {
  if (value <= limit) return absl::OkStatus();
  return Invalid("{} is {}, but the limit is {}", field, value, limit);
}

absl::StatusOr<graph::Relation> ToRelation(int relation) {
  if (relation < 0 || relation > std::ssize(graph::kRelations)) {
    return Invalid("relation {} is not one that this server knows", relation);
  }
  return graph::kRelations[relation == 0 ? 0 : relation - 1];
}

absl::Status MinRevision::RaiseTo(std::string_view text) {
  if (text.empty()) return absl::OkStatus();
  const absl::StatusOr<engine::Revision> parsed = engine::Revision::Parse(text);
  RETURN_IF_ERROR(Annotate("min_revision", parsed.status()));
  if (revision_ && revision_->history != parsed->history) {
    return absl::FailedPreconditionError(
        "min_revision is from another history than those before it");
  }
  if (!revision_ || revision_->sequence < parsed->sequence) revision_ = *parsed;
  return absl::OkStatus();
}

}  // namespace mutuals::rpc
