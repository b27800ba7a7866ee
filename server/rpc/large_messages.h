// Bounds the memory of unary calls' large messages, wherever they wait: a request in a queue, or a
// reply for a client that is slow to read it.
//
// Threading: any thread.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "server/engine/state.h"
#include "server/metrics/registry.h"

namespace grpc {
class ServerContext;
}

namespace mutuals::rpc {

class LargeMessages {
 public:
  // Smaller ones are bounded by the number of calls that may be open.
  static constexpr size_t kThreshold = 32 << 10;

  explicit LargeMessages(metrics::Registry& registry);

  // Changes what one request holds from `held` to `bytes`, unless that would pass the limit.
  absl::Status ResizeRequest(size_t& held, size_t bytes);

  // After a success, EndReply must be called while `context` still lives.
  absl::Status BeginReply(grpc::ServerContext& context, size_t bytes);
  void EndReply(grpc::ServerContext& context);

  // Cancels the replies that have waited for `patience`, or just briefly if room is short.
  void CancelStalledReplies(std::chrono::duration<double> patience);

 private:
  struct Reply {
    size_t bytes;
    engine::Clock::time_point began;
    bool cancelled = false;
  };

  metrics::Counter& shed_for_bytes_;
  metrics::Counter& shed_for_stall_;
  std::atomic<size_t> request_bytes_ = 0;

  std::mutex mutex_;
  std::unordered_map<grpc::ServerContext*, Reply> replies_;
  size_t reply_bytes_ = 0;
};

}  // namespace mutuals::rpc
