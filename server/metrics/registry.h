// The series that /metrics shows.
//
// Every series, or family of them, is added once, up front, and then updated with relaxed atomics.
// prometheus-cpp's own types take a lock or allocate on the way, which a call that lasts
// microseconds would notice.
//
// Threading: anything may be called from any thread. Series live as long as the registry.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "server/base/mutex.h"

namespace mutuals::metrics {

using Labels = std::vector<std::pair<std::string, std::string>>;

struct Sample {
  Labels labels;
  double value;
};

class Counter {
 public:
  void Add(uint64_t count = 1) { value_.fetch_add(count, std::memory_order_relaxed); }
  uint64_t value() const { return value_.load(std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> value_ = 0;
};

class Histogram {
 public:
  // In seconds.
  static constexpr std::array kBounds = {1e-5,   2.5e-5, 5e-5, 1e-4,  2.5e-4, 5e-4, 1e-3,
                                         2.5e-3, 5e-3,   0.01, 0.025, 0.05,   0.1,  0.25,
                                         0.5,    1.0,    2.5,  5.0,   10.0};

  void Observe(std::chrono::nanoseconds duration) {
    const double seconds = std::chrono::duration<double>(duration).count();
    size_t bucket = 0;
    while (bucket < kBounds.size() && seconds > kBounds[bucket]) ++bucket;
    buckets_[bucket].Add();
    nanoseconds_.Add(duration.count());
  }

 private:
  friend class Registry;

  Counter nanoseconds_;
  std::array<Counter, kBounds.size() + 1> buckets_;
};

class Registry {
 public:
  Counter& AddCounter(std::string name, std::string help, Labels labels = {});
  Histogram& AddHistogram(std::string name, std::string help, Labels labels = {});

  // `read` runs at each scrape, so what it refers to must outlive the last. A name that ends in
  // "_total" makes a counter, and any other a gauge.
  void AddReading(std::string name, std::string help, std::function<double()> read,
                  Labels labels = {});
  // The same for a family whose series come and go. `read` returns those that there are now.
  void AddReadings(std::string name, std::string help, std::function<std::vector<Sample>()> read);

  // Every series, in Prometheus' text format.
  std::string Render() const;

 private:
  struct Series {
    std::string name;
    std::string help;
    Labels labels;
    std::variant<std::function<double()>, std::function<std::vector<Sample>()>, const Histogram*>
        source;
  };

  mutable Mutex mutex_;
  std::deque<Counter> counters_ ABSL_GUARDED_BY(mutex_);
  std::deque<Histogram> histograms_ ABSL_GUARDED_BY(mutex_);
  std::vector<Series> series_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace mutuals::metrics
