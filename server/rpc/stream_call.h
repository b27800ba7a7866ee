// Serves streaming calls, and cancels those that hold the server's threads or memory for nothing.
//
// Threading: each call has a gRPC thread to itself. Any thread may call CancelStalled.
#pragma once

#include <list>
#include <mutex>

#include "server/rpc/backend.h"
#include "server/rpc/service.h"

namespace mutuals::rpc {

class StreamCalls {
 public:
  StreamCalls(Backend& backend, metrics::Registry& registry);

  grpc::Status Serve(Endpoint& endpoint, grpc::ServerContext& context, RawStream& raw);

  // Called several times a second.
  void CancelStalled();

 private:
  class Call;

  absl::Status Run(const Method& method, Call& call);

  Backend& backend_;
  metrics::Counter& shed_for_count_;
  metrics::Counter& shed_for_stall_;
  std::mutex mutex_;
  std::list<Call*> open_;
};

}  // namespace mutuals::rpc
