#include "server/cli/times.h"

#include <google/protobuf/util/time_util.h>

#include "server/cli/command_line.h"

namespace mutuals::cli {

using google::protobuf::util::TimeUtil;

absl::StatusOr<google::protobuf::Duration> ParseSpanFlag(std::string_view flag,
                                                         const std::string& text) {
  auto span = ParseSpan(flag, text);
  return span.ok() ? span : AsUsageError(span.status());
}

absl::StatusOr<google::protobuf::Timestamp> ParseMoment(std::string_view flag,
                                                        const std::string& text) {
  google::protobuf::Timestamp moment;
  if (TimeUtil::FromString(text, &moment)) return moment;
  return UsageError("{} must be a time such as 2030-01-31T09:30:00Z, not {:?}", flag, text);
}

std::string FormatMoment(const google::protobuf::Timestamp& moment) {
  return TimeUtil::ToString(moment);
}

}  // namespace mutuals::cli
