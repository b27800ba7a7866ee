#include "core/evaluate/job.h"

#include <algorithm>
#include <ctime>
#include <future>
#include <vector>

namespace mutuals::evaluate {
namespace {

// Enough that threads seldom meet at the counter, few enough that they end together.
constexpr size_t kItemsPerTurn = 64;

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

double Job::ForEach(size_t count, const Item& item) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    rank::Scratch scratch;
    rank::Meter meter([this](uint64_t /*work*/) { return !stopped_; });
    const double began = ThreadSeconds();
    for (size_t first = 0; (first = next.fetch_add(kItemsPerTurn)) < count;) {
      ThrowIfStopped();
      const size_t end = std::min(count, first + kItemsPerTurn);
      for (size_t index = first; index < end; ++index) item(index, scratch, meter);
      queries_ += end - first;
    }
    return ThreadSeconds() - began;
  };
  std::vector<std::future<double>> helpers;
  for (size_t i = 1; i < threads_ && i * kItemsPerTurn < count; ++i) {
    helpers.push_back(std::async(std::launch::async, work));
  }
  double seconds = work();
  for (std::future<double>& helper : helpers) seconds += helper.get();
  return seconds;
}

}  // namespace mutuals::evaluate
