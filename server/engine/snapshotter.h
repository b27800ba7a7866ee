// Writes snapshots in the background, so that disk use and restart time follow the size of the
// graph and not its history.
//
// Threading: any thread may call the public functions.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "server/engine/board.h"
#include "server/engine/options.h"
#include "server/metrics/registry.h"

namespace mutuals::engine {

class Snapshotter {
 public:
  Snapshotter(const Options& options, store::Store& store, const Board& board,
              metrics::Registry& registry);
  ~Snapshotter() { Stop(Clock::time_point::min()); }

  void Start();
  // Until `deadline`, tries to leave a snapshot of the last state behind.
  void Stop(Clock::time_point deadline);

 private:
  void Run();
  // Sleeps, and returns false if it is time to stop.
  bool Pause(Clock::duration duration);
  bool Due(const State& state, const store::Usage& usage, bool idle) const;
  absl::Status SaveIfDue(bool last_chance);

  const Options& options_;
  store::Store& store_;
  const Board& board_;
  metrics::Counter& saved_;
  metrics::Counter& failed_;

  uint64_t seen_sequence_ = 0;
  Clock::time_point seen_at_ = Clock::now();

  std::mutex mutex_;
  std::condition_variable stop_;
  // The maximum until Stop.
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  // The last that the store said, for scrapes.
  store::Usage usage_ = {.snapshot_time = std::chrono::system_clock::now()};
  std::thread thread_;
};

}  // namespace mutuals::engine
