// A live graph with the guarantees of a database. This is all that the rest of the server sees of
// it, besides the types that cross it and backup.h. write_pipeline.h shows what lies behind.
//
// Threading: any thread.
#pragma once

#include <functional>
#include <memory>

#include "server/base/caller.h"
#include "server/engine/options.h"
#include "server/engine/state.h"
#include "server/engine/write.h"
#include "server/metrics/registry.h"

namespace mutuals::engine {

// What a read asks of the state that answers it.
struct ReadRequest {
  MinRevision min_revision;
  Clock::time_point arrived;
  const Caller* caller;
};

// The memory that is held only because some read still has an old state.
struct Retention {
  size_t bytes = 0;
  // The View::version() of the oldest such state.
  uint64_t oldest_version = 0;
};

class Engine {
 public:
  // With no `store` the graph lives only in memory.
  Engine(const Options& options, std::unique_ptr<store::Store> store, metrics::Registry& registry);
  ~Engine();

  // Begins to recover, in the background.
  void Start();
  // Refuses reads and writes from now on.
  void Close();
  // Closes, writes a snapshot if that can be done by `deadline`, and lets go of the store.
  void Stop(Clock::time_point deadline);

  // Calls `pending.done` exactly once: at once for a refusal, and otherwise on an engine thread.
  void Write(PendingWrite pending);

  // The latest state. Null if the read must wait for another, as Await does.
  absl::StatusOr<StatePtr> Read(const ReadRequest& request) const;
  // Calls `done` once Read is worth trying again, or with an error: within about five seconds, and
  // on any thread. `request` must last until then.
  void Await(const ReadRequest& request, std::function<void(absl::Status)> done);
  // Ends the waits that have run out of time or lost their caller. Call it many times a second.
  void ExpireWaits();

  // UNAVAILABLE, with the reason, while reads are refused.
  absl::Status serving() const;
  bool closed() const;
  // Not OK if the graph could not be recovered, and never will be.
  absl::Status failure() const;
  Retention retention() const;
  const Options& options() const;

 private:
  struct Parts;

  const std::unique_ptr<Parts> parts_;
};

}  // namespace mutuals::engine
