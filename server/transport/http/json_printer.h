// Prints a reply in proto3's JSON mapping, with the proto's own field names.
//
// Protobuf's printer serializes the message, describes its types afresh and parses it again, which
// costs more than ranking does. This covers the kinds of field that the API has, and a test holds
// it to Protobuf's output for every reply.
#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace mutuals::transport {

std::string ToJson(const google::protobuf::Message& message);

}  // namespace mutuals::transport
