#include "server/transport/bounded_thread_pool.h"

#include "server/metrics/shed.h"

namespace mutuals::transport {
namespace {

// A longer queue would spend the cores on answers whose callers have given up.
constexpr std::chrono::milliseconds kLongestWait{500};
// However slow tasks have been, this many may wait for each thread.
constexpr size_t kAlwaysQueued = 4;

}  // namespace

BoundedThreadPool::BoundedThreadPool(const char* name, ThreadPool::Priority priority,
                                     size_t threads, size_t queue_limit,
                                     metrics::Registry& registry)
    : queue_limit_(queue_limit),
      shed_(metrics::AddShedCounter(registry, std::string(name) + "_queue")),
      pool_(name, threads, priority) {}

bool BoundedThreadPool::HasRoom() {
  const size_t waiting = pool_.backlog();
  const size_t ahead = waiting / pool_.size();
  const bool too_slow =
      ahead >= kAlwaysQueued && typical_.load(std::memory_order_relaxed) * ahead > kLongestWait;
  if (waiting < queue_limit_ && !too_slow) return true;
  shed_.Add();
  return false;
}

void BoundedThreadPool::NoteDuration(std::chrono::nanoseconds duration) {
  const std::chrono::nanoseconds typical = typical_.load(std::memory_order_relaxed);
  typical_.store(typical + (duration - typical) / 16, std::memory_order_relaxed);
}

}  // namespace mutuals::transport
