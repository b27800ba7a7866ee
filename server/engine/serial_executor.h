// Runs one task at a time in the background for its owner, who meanwhile prepares the next.
//
// Threading: one owner. All that a task did is visible to the owner after Wait, and to the next.
#pragma once

#include <functional>
#include <future>
#include <utility>

#include "server/base/thread_pool.h"

namespace mutuals::engine {

class SerialExecutor {
 public:
  explicit SerialExecutor(const char* name) : thread_(name, 1) {}

  // Waits for the task before, then starts this one.
  void Start(std::function<void()> task) {
    Wait();
    // The future would keep the task, and all that it holds, until the next Wait.
    running_ = thread_.Submit([task = std::move(task)]() mutable { std::exchange(task, {})(); });
  }

  void Wait() {
    if (running_.valid()) running_.get();
  }

 private:
  std::future<void> running_;
  ThreadPool thread_;
};

}  // namespace mutuals::engine
