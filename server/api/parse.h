// Turns the bytes of a request into its message, and refuses what cannot be honoured whole.
#pragma once

#include <string_view>

#include "server/base/status.h"

namespace google::protobuf {
class Message;
}

namespace mutuals::api {

// An unknown field is an error, at any depth: it may be a rule that a newer client relies on.
absl::Status ParseRequest(std::string_view bytes, google::protobuf::Message& request);

// For a call that ended before it had sent one.
absl::Status MissingRequestError();
absl::Status TooManyValuesError();

}  // namespace mutuals::api
