// Spans and moments as flags take them and tables show them.
#pragma once

#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <string_view>

#include "server/base/span.h"

namespace mutuals::cli {

// ParseSpan, whose error is a usage error.
absl::StatusOr<google::protobuf::Duration> ParseSpanFlag(std::string_view flag,
                                                         const std::string& text);

// RFC 3339, such as 2030-01-31T09:30:00Z.
absl::StatusOr<google::protobuf::Timestamp> ParseMoment(std::string_view flag,
                                                        const std::string& text);
// In the same form.
std::string FormatMoment(const google::protobuf::Timestamp& moment);

}  // namespace mutuals::cli
