// A live graph with the guarantees of a database: the parts of this directory, put together.
//
// Threading: any thread.
#pragma once

#include <memory>
#include <optional>

#include "server/engine/board.h"
#include "server/engine/committer.h"
#include "server/engine/options.h"
#include "server/engine/snapshotter.h"

namespace mutuals::engine {

class Engine {
 public:
  // With no `store` the graph lives only in memory.
  Engine(const Options& options, std::unique_ptr<store::Store> store, metrics::Registry& registry);
  ~Engine() { Stop(Clock::time_point::min()); }

  // Begins to recover, in the background.
  void Start();
  // Refuses further writes, snapshots if that can be done by `deadline`, and closes the store.
  void Stop(Clock::time_point deadline);

  const Options& options() const { return options_; }
  Board& board() { return board_; }
  Committer& committer() { return committer_; }

 private:
  const Options options_;
  std::unique_ptr<store::Store> store_;
  Board board_;
  Committer committer_;
  std::optional<Snapshotter> snapshotter_;
};

}  // namespace mutuals::engine
