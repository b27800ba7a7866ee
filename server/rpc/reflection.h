// gRPC's reflection service, with a bound on its streams.
//
// Each stream holds a thread from the pool that health checks use too, and needs no token. So when
// too many are open, the oldest is cancelled.
#pragma once

namespace grpc {
class ServerBuilder;
}

namespace mutuals::rpc {

// Called before the builder is made, since that is when gRPC looks for plug-ins.
void RegisterReflection();

void BoundReflection(grpc::ServerBuilder& builder);

}  // namespace mutuals::rpc
