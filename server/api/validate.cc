#include "server/api/validate.h"

#include <google/protobuf/util/time_util.h>

#include "server/base/limits.h"
#include "server/base/relations.h"
#include "server/base/wall_clock.h"

namespace mutuals::api {
namespace {

using google::protobuf::util::TimeUtil;

template <typename Message>
bool HasValidNanos(const Message& message) {
  return message.nanos() >= 0 && message.nanos() < std::nano::den;
}

template <typename Message>
graph::Duration RoundUp(const Message& message) {
  return std::chrono::seconds(message.seconds()) +
         std::chrono::ceil<graph::Duration>(std::chrono::nanoseconds(message.nanos()));
}

}  // namespace

absl::Status ReplyTooLarge() {
  return Error(Code::kResourceExhausted,
               "the reply would pass {} MiB; lower limit, max_named_mutuals, max_named_groups or "
               "the number of requests",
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

absl::StatusOr<graph::Time> ToTime(std::string_view field,
                                   const google::protobuf::Timestamp& time) {
  if (time.seconds() < TimeUtil::kTimestampMinSeconds ||
      time.seconds() > TimeUtil::kTimestampMaxSeconds || !HasValidNanos(time)) {
    return Invalid("{} is not a time in the years 1 to 9999", field);
  }
  // Some languages' greatest time is in the last microsecond, and must still be one when read back.
  const graph::Duration end = std::chrono::seconds(TimeUtil::kTimestampMaxSeconds + 1);
  return graph::Time(std::min(RoundUp(time), end - graph::Duration(1)));
}

absl::StatusOr<graph::Duration> ToDuration(std::string_view field,
                                           const google::protobuf::Duration& duration,
                                           std::chrono::years limit) {
  if (duration.seconds() < 0 || std::chrono::seconds(duration.seconds()) > limit ||
      !HasValidNanos(duration)) {
    return Invalid("{} is not a span of 0 to {} years", field, limit.count());
  }
  return RoundUp(duration);
}

absl::StatusOr<graph::Time> ToPastTime(std::string_view field,
                                       const google::protobuf::Timestamp& time) {
  RETURN_IF_ERROR(ToTime(field, time).status());
  const graph::Time result(std::chrono::seconds(time.seconds()));
  if (result <= WallClockNow() + limits::kTimeAhead) return result;
  return Invalid("{} is more than a day ahead of the server's clock", field);
}

absl::StatusOr<graph::Relation> ToRelation(int relation) {
  if (relation == v1::RELATION_UNSPECIFIED) return graph::Relation::kEdge;
  if (const RelationInfo* info = FindRelation(&RelationInfo::api, relation)) return info->relation;
  return Invalid("relation {} is not one that this server knows", relation);
}

}  // namespace mutuals::api
