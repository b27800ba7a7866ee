// An error as the Connect protocol sends it: {"code": "invalid_argument", "message": "..."}.
#pragma once

#include "server/transport/http/exchange.h"

namespace mutuals::transport {

inline constexpr std::string_view kJsonType = "application/json";

// With the HTTP status that Connect gives the code.
HttpReply ErrorReply(const absl::Status& error);

}  // namespace mutuals::transport
