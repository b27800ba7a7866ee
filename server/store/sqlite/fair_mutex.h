// A mutex that is granted in order of arrival.
//
// A thread that unlocks std::mutex and locks it again at once usually wins it back, so a long job
// done in short steps would still starve other threads.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace mutuals::store::sqlite {

class FairMutex {
 public:
  void lock() {
    std::unique_lock lock(mutex_);
    const uint64_t ticket = next_ticket_++;
    turn_changed_.wait(lock, [&] { return turn_ == ticket; });
  }

  void unlock() {
    const std::lock_guard lock(mutex_);
    ++turn_;
    turn_changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  uint64_t next_ticket_ = 0;
  uint64_t turn_ = 0;
};

}  // namespace mutuals::store::sqlite
