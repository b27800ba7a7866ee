// What a streaming RPC is written against. It has a thread to itself, and may block.
#pragma once

#include <memory>

#include "server/engine/board.h"
#include "server/engine/write.h"

namespace google::protobuf {
class Message;
}

namespace mutuals::rpc {

class Stream {
 public:
  virtual ~Stream() = default;

  // False when the client has sent all that it will.
  virtual absl::StatusOr<bool> Receive(google::protobuf::Message& request) = 0;
  virtual absl::Status Send(const google::protobuf::Message& reply) = 0;

  // The latest state. From now on the stream is cancelled if that becomes costly to keep.
  virtual engine::StateOr Pin() = 0;
  virtual absl::StatusOr<engine::Receipt> Commit(engine::Write write) = 0;

  virtual uint64_t memory_limit_bytes() const = 0;
};

}  // namespace mutuals::rpc
