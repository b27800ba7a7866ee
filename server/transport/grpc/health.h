// The standard health service. It needs no token, and says SERVING exactly when data calls are
// answered. gRPC's own starts as SERVING, stays so through a shutdown, and holds that up.
//
// A watch holds no thread, so every client may keep one.
//
// Threading: any thread.
#pragma once

#include <unordered_set>

#include "server/base/mutex.h"
#include "server/engine/engine.h"
#include "server/transport/grpc/call.h"

namespace mutuals::transport {

class Health {
 public:
  explicit Health(const engine::Engine& engine) : engine_(engine) {}

  std::unique_ptr<GrpcCall::Handler> HandleCheck(GrpcCall& call);
  std::unique_ptr<GrpcCall::Handler> HandleWatch(GrpcCall& call);

  // Tells the watches of any change, and ends them once the engine has closed. Call it many times
  // a second.
  void Tick();

 private:
  class Check;
  class Watch;

  const engine::Engine& engine_;
  Mutex mutex_;
  // What the watches were last told.
  bool serving_ ABSL_GUARDED_BY(mutex_) = false;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::unordered_set<Watch*> watches_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace mutuals::transport
