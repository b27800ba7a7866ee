#include "server/api/validate.h"

#include "server/base/limits.h"
#include "server/base/relations.h"

namespace mutuals::api {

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
  if (relation == v1::RELATION_UNSPECIFIED) return graph::Relation::kEdge;
  if (const RelationInfo* info = FindRelation(&RelationInfo::api, relation)) return info->relation;
  return Invalid("relation {} is not one that this server knows", relation);
}

}  // namespace mutuals::api
