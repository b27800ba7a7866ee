// Spans and moments as flags take them and tables show them.
#pragma once

#include <google/protobuf/duration.pb.h>
#include <google/protobuf/timestamp.pb.h>

#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::cli {

// "30d", "12h", "1d12h", "90m", "1.5s" or "0", up to 100 years. An error is a usage error that
// names `flag`.
absl::StatusOr<google::protobuf::Duration> ParseSpan(std::string_view flag,
                                                     const std::string& text);
// In a form that ParseSpan reads.
std::string FormatSpan(const google::protobuf::Duration& span);

// RFC 3339, such as 2030-01-31T09:30:00Z.
absl::StatusOr<google::protobuf::Timestamp> ParseMoment(std::string_view flag,
                                                        const std::string& text);
// In the same form.
std::string FormatMoment(const google::protobuf::Timestamp& moment);

}  // namespace mutuals::cli
