// A pool of threads that refuses work once too much is waiting. Each kind of work has one of its
// own, so that no kind can take every thread from another.
//
// Threading: any thread.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "server/base/thread_pool.h"
#include "server/metrics/registry.h"

namespace mutuals::transport {

class BoundedThreadPool {
 public:
  BoundedThreadPool(const char* name, ThreadPool::Priority priority, size_t threads,
                    size_t queue_limit, metrics::Registry& registry);

  // False, and counted as shed, if the queue is full or `task` would wait too long in it.
  template <typename Task>
  [[nodiscard]] bool TryPost(Task task) {
    if (!HasRoom()) return false;
    pool_.Post([this, task = std::move(task)] {
      const auto began = std::chrono::steady_clock::now();
      task();
      NoteDuration(std::chrono::steady_clock::now() - began);
    });
    return true;
  }

  void ParallelFor(size_t count, ThreadPool::RangeBody body) { pool_.ParallelFor(count, body); }
  bool has_backlog() const { return pool_.backlog() > 0; }

 private:
  bool HasRoom();
  void NoteDuration(std::chrono::nanoseconds duration);

  const size_t queue_limit_;
  metrics::Counter& shed_;
  // A moving average of how long a task takes. A lost update does no harm.
  std::atomic<std::chrono::nanoseconds> typical_{};
  ThreadPool pool_;
};

}  // namespace mutuals::transport
