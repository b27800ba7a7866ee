// The envelope of every stored message: a format version, then one zstd frame with its checksum.
//
// Both functions are thread-safe. Each thread keeps its own zstd contexts.
#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::store {

// A version refuses a format that it does not know. So a message takes the lowest one whose readers
// would skip nothing of it that matters.
enum class Format : uint8_t {
  kOriginal = 1,
  // Adds labels, the policy, pending requests, snoozes, times, groups, retraction and withdrawal.
  kAudience = 2,
};

std::string EncodeBlob(const google::protobuf::MessageLite& message,
                       Format format = Format::kOriginal);

// Replaces the content of `message`. DATA_LOSS for damage, FAILED_PRECONDITION for a newer format.
absl::Status DecodeBlob(std::string_view blob, google::protobuf::MessageLite& message);

}  // namespace mutuals::store
