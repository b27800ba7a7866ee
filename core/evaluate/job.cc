#include "core/evaluate/job.h"

#include <ctime>

namespace mutuals::evaluate {
namespace {

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

double Job::ForEach(size_t count, const Item& item) {
  std::atomic<double> seconds = 0;
  parallel_for_(count, [&](size_t worker, size_t begin, size_t end) {
    rank::Meter meter([this](uint64_t /*work*/) { return !stopped_; });
    const double began = ThreadSeconds();
    for (size_t index = begin; index < end; ++index) {
      ThrowIfStopped();
      item(index, scratch_[worker], meter);
    }
    seconds += ThreadSeconds() - began;
    queries_ += end - begin;
  });
  return seconds;
}

}  // namespace mutuals::evaluate
