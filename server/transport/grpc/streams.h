// The API's streaming methods over gRPC. Each call gets a thread, so their number is bounded, and
// those that hold a thread or memory for nothing are cancelled.
//
// Threading: any thread.
#pragma once

#include <list>

#include "server/base/mutex.h"
#include "server/transport/dispatcher.h"
#include "server/transport/grpc/call.h"

namespace mutuals::transport {

class Streams {
 public:
  Streams(Dispatcher& dispatcher, metrics::Registry& registry);

  std::unique_ptr<GrpcCall::Handler> Handle(Endpoint& endpoint, GrpcCall& call);

  // Call it many times a second.
  void CancelStalled();

 private:
  class Stream;

  absl::Status Admit(Stream& stream);
  void Remove(Stream& stream);

  Dispatcher& dispatcher_;
  metrics::Counter& shed_for_count_;
  metrics::Counter& shed_for_stall_;
  Mutex mutex_;
  std::list<Stream*> open_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace mutuals::transport
