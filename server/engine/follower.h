// Keeps a machine equal to a store, and the board showing it: recovery, catching up and reloading.
//
// After every exchange with the store, the machine's position must equal the store's tip, stamp
// included. So a log that has lost, replaced or trimmed records is always noticed. In a store of
// one's own that is damage; in a shared one it calls for a reload.
//
// Threading: the committer's thread, except where noted.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "server/engine/board.h"
#include "server/engine/machine.h"
#include "server/engine/options.h"
#include "server/metrics/registry.h"

namespace mutuals::engine {

class Follower {
 public:
  // With no `store` the graph lives only in memory. `stopping` cuts a long recovery short.
  Follower(const Options& options, store::Store* store, Board& board,
           const std::atomic<bool>& stopping, metrics::Registry& registry);

  // Loads the graph if there is none, and applies the records that it lacks.
  absl::Status CatchUp();

  // Catches up with other writers shut out, and logs `record` if `fill` gives it any writes. Then
  // applies it and posts the result. Returns how many changes of each write had an effect.
  absl::StatusOr<std::vector<uint32_t>> Extend(const std::function<void(stored::Record&)>& fill);

  // Null until the graph is loaded, and while it has to be loaded again.
  Machine* machine() const { return machine_.get(); }
  // Valid after a success.
  const std::string& revision() const { return state_->revision; }
  Clock::time_point last_contact() const { return last_contact_; }

 private:
  absl::Status Load();
  absl::Status Replay(std::string_view blob);
  absl::Status CheckTip(const store::Position& tip) const;
  absl::Status Conclude(absl::Status status, Clock::time_point began);
  Clock::time_point FreshUntil() const;

  const Options& options_;
  store::Store* const store_;
  Board& board_;
  const std::atomic<bool>& stopping_;
  metrics::Counter& reloads_;

  std::unique_ptr<Machine> machine_;
  std::shared_ptr<const State> state_;
  stored::Record replayed_;
  size_t unpublished_bytes_ = 0;
  // Read by scrapes.
  std::atomic<Clock::time_point> last_contact_ = Clock::now();
};

}  // namespace mutuals::engine
