// The threads of one evaluation, and the means to watch or stop it. Its results never depend on how
// many threads there are.
//
// Threading: one thread calls ForEach, and any may call the rest.
#pragma once

#include <atomic>
#include <functional>

#include "core/rank/meter.h"
#include "core/rank/scratch.h"

namespace mutuals::evaluate {

class Job {
 public:
  using Item = std::function<void(size_t index, rank::Scratch& scratch, rank::Meter& meter)>;

  // The threads take the priority of the one that calls ForEach.
  explicit Job(size_t threads) : threads_(threads) {}

  // Runs `item`, which makes one query, for each index below `count`. Returns the CPU seconds used.
  double ForEach(size_t count, const Item& item);

  // Makes the evaluation throw rank::Interrupted soon.
  void Stop() { stopped_ = true; }
  void ThrowIfStopped() const {
    if (stopped_) throw rank::Interrupted();
  }

  uint64_t queries() const { return queries_; }

 private:
  const size_t threads_;
  std::atomic<bool> stopped_ = false;
  std::atomic<uint64_t> queries_ = 0;
};

}  // namespace mutuals::evaluate
