// Parses a request in proto3's JSON mapping.
#pragma once

#include <google/protobuf/message.h>

#include <string>

#include "server/base/status.h"

namespace mutuals::transport {

// Fields may have either spelling. The request passes every check that a binary one does.
absl::Status ParseJsonRequest(const std::string& json, google::protobuf::Message& request);

}  // namespace mutuals::transport
