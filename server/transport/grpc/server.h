// The gRPC server: MutualsService, health and reflection.
//
// Threading: one thread owns it.
#pragma once

#include <memory>

#include "server/transport/dispatcher.h"

namespace mutuals::transport {

class GrpcServer {
 public:
  // It answers UNAVAILABLE until the engine has recovered. Stop it, then the engine, before
  // destroying either: a write in progress reports to its call.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Dispatcher& dispatcher,
                                                           metrics::Registry& registry);
  virtual ~GrpcServer() = default;

  // With the port that was chosen if it was 0.
  virtual const std::string& address() const = 0;

  // Cancels stalled streams, and updates health watches. Call it many times a second.
  virtual void Tick() = 0;

  // Takes no more calls, and cancels those that are still open after `grace`.
  virtual void Stop(std::chrono::milliseconds grace) = 0;
};

}  // namespace mutuals::transport
