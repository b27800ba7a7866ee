#include "server/base/thread_pool.h"

#include <algorithm>
#include <exception>
#include <shared_mutex>

#include "server/base/resources.h"

namespace mutuals {
namespace {

// Threads claim indexes in ranges this many times shorter than an even share. That keeps them off
// each other's cache lines, and still evens out items of very different cost.
constexpr size_t kRangesPerThread = 32;

}  // namespace

ThreadPool::ThreadPool(const char* name, size_t threads, Priority priority) : size_(threads) {
  for (size_t i = 0; i < threads; ++i) {
    threads_.emplace_back([this, name, priority] {
      (priority == Priority::kBackground ? BecomeBackgroundThread : NameThread)(name);
      RunTasks();
    });
  }
}

ThreadPool::~ThreadPool() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  posted_.SignalAll();
  for (std::thread& thread : threads_) thread.join();
}

void ThreadPool::Post(std::function<void()> task) {
  ++unfinished_;
  {
    const MutexLock lock(mutex_);
    queue_.push_back(std::move(task));
  }
  posted_.Signal();
}

void ThreadPool::ParallelFor(size_t count, RangeBody body) {
  const size_t range = std::max<size_t>(1, count / std::max<size_t>(1, size_) / kRangesPerThread);
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto work = [&](size_t worker) {
    try {
      for (size_t begin = 0; !failed && (begin = next.fetch_add(range)) < count;) {
        body(worker, begin, std::min(begin + range, count));
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  // A helper may start only after this function has returned. It then finds the loop closed.
  struct Loop {
    std::shared_mutex running;
    bool open = true;  // Guarded by `running`.
  };
  const auto loop = std::make_shared<Loop>();
  const size_t idle = size_ - std::min(size_, unfinished_.load());
  for (size_t worker = 1; worker <= idle && worker < count; ++worker) {
    Post([loop, worker, &work] {
      const std::shared_lock helping(loop->running);
      if (loop->open) work(worker);
    });
  }
  work(0);
  const std::lock_guard alone(loop->running);
  loop->open = false;
  if (failure) std::rethrow_exception(failure);
}

void ThreadPool::RunTasks() {
  while (true) {
    std::function<void()> task;
    {
      const MutexLock lock(mutex_);
      while (queue_.empty() && !stopping_) posted_.Wait(mutex_);
      if (queue_.empty()) return;
      task = std::move(queue_.front());
      queue_.pop_front();
    }
    task();
    --unfinished_;
  }
}

}  // namespace mutuals
