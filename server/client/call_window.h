// Keeps a fixed number of blocking calls in flight, and gives their results in the order in which
// they were started. Its destructor waits for those that remain. Not thread-safe.
#pragma once

#include <deque>
#include <future>
#include <utility>

#include "server/base/thread_pool.h"

namespace mutuals::client {

template <typename Result>
class CallWindow {
 public:
  explicit CallWindow(size_t size) : pool_("call", size) {}

  bool empty() const { return calls_.empty(); }
  bool full() const { return calls_.size() == pool_.size(); }

  // The window is not full.
  template <typename Call>
  void Start(Call call) {
    calls_.push_back(pool_.Submit(std::move(call)));
  }

  // The window is not empty.
  Result AwaitOldest() {
    Result result = calls_.front().get();
    calls_.pop_front();
    return result;
  }

 private:
  ThreadPool pool_;
  std::deque<std::future<Result>> calls_;
};

}  // namespace mutuals::client
