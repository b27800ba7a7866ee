// gRPC's reflection service, by which tools such as grpcurl learn the API. It needs no token.
//
// gRPC's own lists no generic service, and gives each stream a thread.
#pragma once

#include "server/transport/grpc/call.h"

namespace mutuals::transport {

// The two versions have the same messages.
inline constexpr std::string_view kReflectionPaths[] = {
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"};

std::unique_ptr<GrpcCall::Handler> HandleReflection(GrpcCall& call);

}  // namespace mutuals::transport
