// A fixed number of threads that run tasks in the order in which they were posted.
//
// Threading: any thread.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "server/base/mutex.h"

namespace mutuals {

class ThreadPool {
 public:
  // Background threads yield to the others, though never so far that they starve.
  enum class Priority { kNormal, kBackground };

  // Handles the indexes from `begin` up to `end`. No two calls that overlap have the same `worker`,
  // which is at most size().
  using RangeBody = absl::FunctionRef<void(size_t worker, size_t begin, size_t end)>;

  ThreadPool(const char* name, size_t threads, Priority priority = Priority::kNormal);
  // Runs the tasks that are still queued.
  ~ThreadPool();

  void Post(std::function<void()> task);

  // Unlike that of std::async, the future does not wait for its task when it is destroyed.
  template <typename Task>
  std::future<std::invoke_result_t<Task>> Submit(Task task) {
    auto shared =
        std::make_shared<std::packaged_task<std::invoke_result_t<Task>()>>(std::move(task));
    auto result = shared->get_future();
    Post([shared] { (*shared)(); });
    return result;
  }

  // Covers the indexes below `count` on this thread and on those of the pool that are idle, so a
  // task of the pool may call it. An exception from `body` ends the loop, and is thrown here.
  void ParallelFor(size_t count, RangeBody body);

  size_t size() const { return size_; }
  // The tasks that are waiting because every thread is busy.
  size_t backlog() const {
    const size_t unfinished = unfinished_.load(std::memory_order_relaxed);
    return unfinished > size_ ? unfinished - size_ : 0;
  }

 private:
  void RunTasks();

  const size_t size_;
  // Those that are queued or running.
  std::atomic<size_t> unfinished_ = 0;

  Mutex mutex_;
  CondVar posted_;
  std::deque<std::function<void()>> queue_ ABSL_GUARDED_BY(mutex_);
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;
};

}  // namespace mutuals
