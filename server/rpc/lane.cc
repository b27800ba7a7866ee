#include "server/rpc/lane.h"

#include <algorithm>
#include <memory>
#include <shared_mutex>
#include <utility>

#include "server/base/resources.h"
#include "server/metrics/shed.h"

namespace mutuals::rpc {
namespace {

// A longer queue would spend the cores on answers whose callers have given up.
constexpr std::chrono::milliseconds kLongestWait{500};
// However slow tasks have been, this many may wait for each thread.
constexpr size_t kAlwaysQueued = 4;

}  // namespace

Lane::Lane(const char* name, Priority priority, size_t threads, size_t queue_limit,
           metrics::Registry& registry)
    : thread_count_(threads),
      queue_limit_(queue_limit),
      shed_(metrics::AddShedCounter(registry, std::string(name) + "_queue")) {
  for (size_t i = 0; i < threads; ++i) {
    threads_.emplace_back([this, name, priority] {
      (priority == Priority::kBackground ? BecomeBackgroundThread : NameThread)(name);
      Work();
    });
  }
}

Lane::~Lane() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

bool Lane::TryPost(std::function<void()> task) {
  {
    const std::lock_guard lock(mutex_);
    const size_t waiting = queue_.size() - std::min(queue_.size(), idle_);
    const size_t ahead = waiting / thread_count_;
    if (waiting >= queue_limit_ || (ahead >= kAlwaysQueued && typical_ * ahead > kLongestWait)) {
      shed_.Add();
      return false;
    }
    queue_.push_back(std::move(task));
    queued_ = queue_.size();
  }
  posted_.notify_one();
  return true;
}

void Lane::Share(size_t helpers, const std::function<void()>& work) {
  // A helper may start only after this function has returned. It then finds the job closed.
  struct Job {
    std::shared_mutex running;
    bool open = true;
  };
  const auto job = std::make_shared<Job>();
  {
    const std::lock_guard lock(mutex_);
    for (; helpers > 0 && queue_.size() < idle_; --helpers) {
      queue_.emplace_back([job, &work] {
        const std::shared_lock helping(job->running);
        if (job->open) work();
      });
      posted_.notify_one();
    }
  }
  work();
  const std::lock_guard alone(job->running);
  job->open = false;
}

void Lane::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    posted_.wait(lock, [&] { return stopping_ || !queue_.empty(); });
    --idle_;
    if (queue_.empty()) return;
    const std::function<void()> task = std::move(queue_.front());
    queue_.pop_front();
    queued_ = queue_.size();

    lock.unlock();
    const auto began = std::chrono::steady_clock::now();
    task();
    const auto took = std::chrono::steady_clock::now() - began;
    lock.lock();
    typical_ += (took - typical_) / 16;
  }
}

}  // namespace mutuals::rpc
