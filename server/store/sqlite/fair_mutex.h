// A mutex that is granted in order of arrival.
//
// A thread that unlocks std::mutex and locks it again at once usually wins it back, so a long job
// done in short steps would still starve other threads.
#pragma once

#include <cstdint>

#include "server/base/mutex.h"

namespace mutuals::store::sqlite {

class ABSL_LOCKABLE FairMutex {
 public:
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() {
    const MutexLock lock(mutex_);
    const uint64_t ticket = next_ticket_++;
    while (turn_ != ticket) turn_changed_.Wait(mutex_);
  }

  void Unlock() ABSL_UNLOCK_FUNCTION() {
    const MutexLock lock(mutex_);
    ++turn_;
    turn_changed_.SignalAll();
  }

 private:
  Mutex mutex_;
  CondVar turn_changed_;
  uint64_t next_ticket_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t turn_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace mutuals::store::sqlite
