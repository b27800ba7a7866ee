// The envelope of every stored message: a format version, then one zstd frame with its checksum.
//
// Both functions are thread-safe. Each thread keeps its own zstd contexts.
#pragma once

#include <google/protobuf/message_lite.h>

#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::store {

std::string EncodeBlob(const google::protobuf::MessageLite& message);

// Replaces the content of `message`. DATA_LOSS for damage, FAILED_PRECONDITION for a newer format.
absl::Status DecodeBlob(std::string_view blob, google::protobuf::MessageLite& message);

}  // namespace mutuals::store
