// Bounds the memory of unary calls' large messages, wherever they wait: a request in a queue, or a
// reply for a client that is slow to read it.
//
// Threading: any thread.
#pragma once

#include <atomic>
#include <unordered_map>

#include "server/base/caller.h"
#include "server/base/mutex.h"
#include "server/metrics/registry.h"

namespace mutuals::transport {

class CancellableCall {
 public:
  // On any thread.
  virtual void Cancel() = 0;

 protected:
  ~CancellableCall() = default;
};

class MessageBudget {
 public:
  // Smaller ones are bounded by the number of calls that may be open.
  static constexpr size_t kThreshold = 32 << 10;

  explicit MessageBudget(metrics::Registry& registry);

  // Changes what one request holds from `held` to `bytes`, unless that would pass the limit.
  absl::Status ResizeRequest(size_t& held, size_t bytes);

  // After a success, EndReply must be called while `call` still lives.
  absl::Status BeginReply(CancellableCall& call, size_t bytes);
  void EndReply(CancellableCall& call);

  // Cancels the replies that have waited for `patience`, or just briefly if room is short.
  void CancelStalledReplies(std::chrono::duration<double> patience);

 private:
  struct Reply {
    size_t bytes;
    Clock::time_point began;
    bool cancelled = false;
  };

  metrics::Counter& shed_for_bytes_;
  metrics::Counter& shed_for_stall_;
  std::atomic<size_t> request_bytes_ = 0;

  Mutex mutex_;
  std::unordered_map<CancellableCall*, Reply> replies_ ABSL_GUARDED_BY(mutex_);
  size_t reply_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace mutuals::transport
