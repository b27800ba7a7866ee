// A histogram of durations in buckets 1% apart, so that a run of any length takes a few kilobytes.
// Not thread-safe.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

namespace mutuals::loadgen {

class LatencyHistogram {
 public:
  using Microseconds = std::chrono::duration<double, std::micro>;

  void Add(Microseconds latency) {
    const auto bucket = static_cast<size_t>(std::log(std::max(latency.count(), 1.0)) / kLogRatio);
    if (bucket >= buckets_.size()) buckets_.resize(bucket + 1);
    ++buckets_[bucket];
    ++count_;
    max_ = std::max(max_, latency);
  }

  void Merge(const LatencyHistogram& other) {
    buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
    for (size_t i = 0; i < other.buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
    count_ += other.count_;
    max_ = std::max(max_, other.max_);
  }

  uint64_t count() const { return count_; }

  // The latency that this fraction of calls stayed within: never too low, and at most 1% too high.
  Microseconds Quantile(double fraction) const {
    uint64_t seen = 0;
    size_t next = 0;
    while (next < buckets_.size() && seen < fraction * count_) seen += buckets_[next++];
    return std::min(Microseconds(std::exp(next * kLogRatio)), max_);
  }

 private:
  static constexpr double kLogRatio = 0.01;

  std::vector<uint64_t> buckets_;
  uint64_t count_ = 0;
  Microseconds max_{0};
};

}  // namespace mutuals::loadgen
