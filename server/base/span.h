// Spans of time as people write them, in flags and in files.
#pragma once

#include <google/protobuf/duration.pb.h>

#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals {

// "30d", "12h", "1d12h", "90m", "1.5s" or "0", up to 100 years. An error calls the span `name`.
absl::StatusOr<google::protobuf::Duration> ParseSpan(std::string_view name,
                                                     const std::string& text);
// In a form that ParseSpan reads.
std::string FormatSpan(const google::protobuf::Duration& span);

}  // namespace mutuals
