// Keeps a machine equal to a store, and the board showing it: recovery, catching up and reloading.
//
// After every exchange with the store, the last record seen must be the store's tip, stamp
// included. So a log that has lost, replaced or trimmed records is always noticed. In a store of
// one's own that is damage; in a shared one it calls for a reload.
//
// Threading: the committer's thread, except where noted.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "server/engine/board.h"
#include "server/engine/machine.h"
#include "server/engine/options.h"
#include "server/engine/relay.h"
#include "server/metrics/registry.h"

namespace mutuals::engine {

class Follower {
 public:
  // With no `store` the graph lives only in memory. `stopping` cuts a long recovery short.
  Follower(const Options& options, store::Store* store, Board& board,
           const std::atomic<bool>& stopping, metrics::Registry& registry);

  // Loads the graph if there is none, and applies the records that it lacks. ABORTED means that the
  // graph has been dropped, and the next call loads it again.
  absl::Status CatchUp();

  // Told how many changes of each write had an effect, once `revision` is posted.
  using Applied =
      std::function<void(std::span<const uint32_t> changed_counts, const std::string& revision)>;

  // Catches up with other writers shut out, and logs the record if `fill` gives it any writes.
  absl::StatusOr<std::shared_ptr<const stored::Record>> Log(
      const std::function<void(stored::Record&)>& fill);

  // Applies what Log just returned. With `overlap` that happens on another thread, so that the next
  // record can be logged meanwhile.
  void Apply(std::shared_ptr<const stored::Record> record, bool overlap, Applied applied);

  // Frees what old revisions no longer need.
  void Tidy();

  // Valid within `fill`.
  const Feeds& feeds();
  // Valid after CatchUp has succeeded.
  const std::string& revision() const { return state_->revision; }

  // These are for any thread.
  size_t retained_bytes() const { return retained_bytes_; }
  uint64_t oldest_version() const { return oldest_version_; }
  size_t spare_nodes() const { return spare_nodes_; }
  Clock::time_point last_contact() const { return last_contact_; }

 private:
  absl::Status Recover();
  absl::Status Load();
  absl::Status ReadLog();
  absl::Status Replay(std::string_view blob);
  absl::Status CheckTip(const store::Position& tip) const;
  absl::Status HandleFailure(absl::Status status);
  void Post();
  void Reclaim();
  Clock::time_point FreshUntil() const;

  const Options& options_;
  store::Store* const store_;
  Board& board_;
  const std::atomic<bool>& stopping_;
  metrics::Counter& reloads_;

  // The snapshot that the log did not lead on from, if the last attempt to recover found one.
  std::optional<store::Position> stranded_snapshot_;
  // The last record known to be in the log. The machine is at most one behind.
  store::Position logged_;
  // The relay's while it has a job. Null until the graph is loaded, and while it must be again.
  std::unique_ptr<Machine> machine_;
  std::shared_ptr<const State> state_;
  stored::Record replayed_;
  size_t unpublished_bytes_ = 0;

  std::atomic<size_t> retained_bytes_ = 0;
  std::atomic<uint64_t> oldest_version_ = 0;
  std::atomic<size_t> spare_nodes_ = graph::kMaxNodes;
  std::atomic<Clock::time_point> last_contact_ = Clock::now();
  Relay relay_{"apply"};
};

}  // namespace mutuals::engine
