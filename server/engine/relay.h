// A thread that runs one job at a time for its owner, who meanwhile prepares the next.
//
// Threading: one owner. All that a job did is visible to the owner after Wait, and to the next job.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

#include "server/base/resources.h"

namespace mutuals::engine {

class Relay {
 public:
  explicit Relay(const char* name)
      : thread_([this, name](const std::stop_token& stop) {
          NameThread(name);
          Run(stop);
        }) {}

  // Waits for the job before, then starts this one.
  void Hand(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !job_; });
    job_ = std::move(job);
    changed_.notify_all();
  }

  void Wait() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !job_; });
  }

 private:
  void Run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return static_cast<bool>(job_); })) {
      lock.unlock();
      job_();
      lock.lock();
      job_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::function<void()> job_;
  std::jthread thread_;
};

}  // namespace mutuals::engine
