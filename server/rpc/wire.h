// Between gRPC's types and ours.
//
// Calls take raw bytes and parse them here. Left to gRPC, a request would be parsed before its
// token is checked, on a network thread whatever its size, and a malformed message in a stream
// would look like the end of the stream.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>

#include <string_view>

#include "server/base/status.h"
#include "server/engine/state.h"

namespace google::protobuf {
class Message;
}

namespace mutuals::rpc {

// Empties `bytes`.
absl::Status Parse(grpc::ByteBuffer& bytes, google::protobuf::Message& request);

// Refuses a reply that clients would not accept.
absl::Status Serialize(const google::protobuf::Message& reply, grpc::ByteBuffer& bytes);

grpc::Status ToGrpc(const absl::Status& status);

// Empty if the call has none.
std::string_view AuthorizationOf(const grpc::ServerContext& context);

// The maximum if the call has none.
engine::Clock::time_point DeadlineOf(const grpc::ServerContext& context);

}  // namespace mutuals::rpc
