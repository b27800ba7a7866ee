// Bounds the calls that need no token. Each holds some 16 KiB for as long as its client likes.
//
// Every connection may have a couple, which are part of what a connection costs, so that no client
// can take away another's health checks. Any more come out of one shared allowance.
//
// Threading: any thread.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "server/base/mutex.h"
#include "server/metrics/registry.h"
#include "server/transport/grpc/call.h"

namespace mutuals::transport {

class AnonymousCalls {
 public:
  explicit AnonymousCalls(metrics::Registry& registry);

  // A router that passes a call to `router` if there is room for it, and otherwise refuses it.
  GrpcCall::Router Bound(GrpcCall::Router router);

 private:
  class CountedHandler;

  bool TryAdd(const std::string& peer);
  void Remove(const std::string& peer);

  metrics::Counter& shed_;
  Mutex mutex_;
  absl::flat_hash_map<std::string, size_t> open_by_peer_ ABSL_GUARDED_BY(mutex_);
  size_t extra_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace mutuals::transport
