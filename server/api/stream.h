// What a streaming RPC is written against. It has a thread to itself, and may block.
#pragma once

#include "server/api/context.h"
#include "server/api/parse.h"

namespace mutuals::api {

class Stream {
 public:
  virtual ~Stream() = default;

  // False when the client has sent all that it will.
  virtual absl::StatusOr<bool> Receive(google::protobuf::Message& request) = 0;
  virtual absl::Status Send(const google::protobuf::Message& reply) = 0;

  // The latest state, once it includes `min_revision`. From then on the stream is cancelled if that
  // state becomes costly to keep.
  virtual absl::StatusOr<engine::StatePtr> Pin(const engine::MinRevision& min_revision) = 0;
  virtual absl::StatusOr<engine::Receipt> Commit(engine::Write write) = 0;

  virtual Service& service() = 0;

  // For an RPC that takes just one.
  absl::Status ReceiveRequest(google::protobuf::Message& request) {
    ASSIGN_OR_RETURN(const bool received, Receive(request));
    return received ? absl::OkStatus() : MissingRequestError();
  }
};

// With the longest ids, a message of this many pairs is half of what clients accept.
inline constexpr int kItemsPerMessage = 4096;

}  // namespace mutuals::api
