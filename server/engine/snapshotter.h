// Writes snapshots in the background, so that disk use and restart time follow the size of the
// graph and not its history.
//
// Threading: any thread may call the public functions.
#pragma once

#include <atomic>
#include <optional>
#include <thread>

#include "server/engine/options.h"
#include "server/engine/state_publisher.h"
#include "server/metrics/registry.h"

namespace mutuals::engine {

class Snapshotter {
 public:
  Snapshotter(const Options& options, store::Store& store, const StatePublisher& publisher,
              metrics::Registry& registry);
  ~Snapshotter() { Stop(Clock::time_point::min()); }

  void Start();
  // Until `deadline`, tries to leave a snapshot of the last state behind.
  void Stop(Clock::time_point deadline);

 private:
  void Run();
  // Sleeps, and returns false if it is time to stop.
  bool Sleep(Clock::duration duration);
  void NoteUsage(const store::Usage& usage);
  std::chrono::duration<double> snapshot_age() const;
  bool Due(const State& state, const store::Usage& usage, bool idle) const;
  absl::Status SaveIfDue(bool last_chance);

  const Options& options_;
  store::Store& store_;
  const StatePublisher& publisher_;
  metrics::Counter& saved_;
  metrics::Counter& failed_;

  uint64_t seen_sequence_ = 0;
  Clock::time_point seen_at_ = Clock::now();

  mutable Mutex mutex_;
  CondVar stop_;
  // The maximum until Stop.
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  // The last that the store said.
  std::optional<store::Usage> usage_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point snapshot_written_at_ ABSL_GUARDED_BY(mutex_) = Clock::now();
  std::thread thread_;
};

}  // namespace mutuals::engine
