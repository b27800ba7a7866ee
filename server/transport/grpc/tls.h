// TLS for gRPC that follows a change of certificate.
//
// gRPC's C++ API can only watch files by itself, and would adopt one that this server has refused.
#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>

#include "server/transport/credentials.h"

namespace mutuals::transport {

// Each new connection gets what `credentials` holds then. That must outlive the result.
std::shared_ptr<grpc::ServerCredentials> GrpcCredentialsFor(const Credentials& credentials);

}  // namespace mutuals::transport
