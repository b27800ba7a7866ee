// The standard health service. It needs no token, and says SERVING exactly when data calls are
// answered. gRPC's own starts as SERVING, stays so through a shutdown, and holds that up.
#pragma once

#include <memory>

#include "server/engine/board.h"

namespace grpc {
class Service;
}

namespace mutuals::rpc {

std::unique_ptr<grpc::Service> MakeHealthService(const engine::Board& board,
                                                 std::string service_name);

}  // namespace mutuals::rpc
