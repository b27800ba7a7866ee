// Runs the queries of one evaluation, and lets them be watched or stopped. Its results never depend
// on how many threads there are.
//
// Threading: one thread calls ForEach, and any may call the rest.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <functional>
#include <vector>

#include "core/rank/meter.h"
#include "core/rank/scratch.h"

namespace mutuals::evaluate {

class Job {
 public:
  using Item = std::function<void(size_t index, rank::Scratch& scratch, rank::Meter& meter)>;
  using RangeBody = absl::FunctionRef<void(size_t worker, size_t begin, size_t end)>;
  // Covers the indexes below `count` with ranges, and passes on any exception. No two calls of
  // `body` that overlap have the same worker.
  using ParallelFor = std::function<void(size_t count, RangeBody body)>;

  // `parallel_for` numbers its workers from zero to `workers` - 1.
  Job(size_t workers, ParallelFor parallel_for)
      : parallel_for_(std::move(parallel_for)), scratch_(workers) {}

  // Runs `item`, which makes one query, for each index below `count`. Returns the CPU seconds used.
  double ForEach(size_t count, const Item& item);

  // Makes the evaluation throw rank::Interrupted soon.
  void Stop() { stopped_ = true; }
  void ThrowIfStopped() const {
    if (stopped_) throw rank::Interrupted();
  }

  uint64_t queries() const { return queries_; }

 private:
  const ParallelFor parallel_for_;
  // By worker.
  std::vector<rank::Scratch> scratch_;
  std::atomic<bool> stopped_ = false;
  std::atomic<uint64_t> queries_ = 0;
};

}  // namespace mutuals::evaluate
