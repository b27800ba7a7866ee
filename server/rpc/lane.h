// A pool of threads behind a bounded queue. Each kind of work has a lane of its own, so that no
// kind can take every worker from another.
//
// Threading: any thread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "server/metrics/registry.h"

namespace mutuals::rpc {

class Lane {
 public:
  enum class Priority { kNormal, kBackground };

  Lane(const char* name, Priority priority, size_t threads, size_t queue_limit,
       metrics::Registry& registry);
  // Runs the tasks that are still queued.
  ~Lane();

  // False, and counted as shed, if the queue is full or `task` would wait too long in it.
  [[nodiscard]] bool TryPost(std::function<void()> task);

  // Calls `work` on this thread and on up to `helpers` idle ones, and returns when all are done.
  void Share(size_t helpers, const std::function<void()>& work);

  bool has_backlog() const { return queued_.load(std::memory_order_relaxed) > 0; }

 private:
  void Work();

  const size_t thread_count_;
  const size_t queue_limit_;
  metrics::Counter& shed_;
  std::atomic<size_t> queued_ = 0;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> queue_;
  size_t idle_ = 0;
  // A moving average of how long a task takes.
  std::chrono::duration<double> typical_{0};
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace mutuals::rpc
