// The API's unary methods over gRPC.
#pragma once

#include "server/transport/dispatcher.h"
#include "server/transport/grpc/call.h"

namespace mutuals::transport {

std::unique_ptr<GrpcCall::Handler> HandleUnary(Dispatcher& dispatcher, Endpoint& endpoint,
                                               GrpcCall& call);

}  // namespace mutuals::transport
