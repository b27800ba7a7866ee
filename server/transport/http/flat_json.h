// A shortcut for the usual request, such as {"node": "ana", "limit": 3}.
//
// Protobuf's parser describes the message's type afresh for each call, which costs a seventh of a
// cheap suggestion. This takes only what is plainly right, and leaves it every doubt and error.
#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace mutuals::transport {

// True if `json` is a short object of single strings, counts, flags and named enums, all of them
// fields of `request`. Otherwise `request` is left empty.
bool ParseFlatJson(const std::string& json, google::protobuf::Message& request);

}  // namespace mutuals::transport
