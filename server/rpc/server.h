// The gRPC server: MutualsService, health and reflection.
//
// Threading: one thread owns it.
#pragma once

#include <memory>

#include "server/engine/engine.h"
#include "server/rpc/options.h"

namespace mutuals::rpc {

class Server {
 public:
  // It answers UNAVAILABLE until `engine` has recovered. Stop it, then the engine, before
  // destroying either: a write in progress reports to its call.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const Options& options,
                                                       engine::Engine& engine,
                                                       metrics::Registry& registry);
  virtual ~Server() = default;

  // The address, with the port that was chosen if it was 0.
  virtual const std::string& address() const = 0;

  // Called several times a second.
  virtual void Tend() = 0;

  // Takes no more calls, and cancels those that are still open after `grace`.
  virtual void Stop(std::chrono::milliseconds grace) = 0;
};

}  // namespace mutuals::rpc
