// The state machine: a graph, its feeds and its model, moved forward one record at a time. A live
// commit, recovery and a replica all take this one step, which is why they agree.
//
// Threading: one thread at a time.
#pragma once

#include <memory>
#include <vector>

#include "core/graph/graph.h"
#include "server/engine/state.h"
#include "server/engine/write.h"

namespace mutuals::engine {

// A record's changes, ready to apply. They point into it.
struct Changes {
  static absl::StatusOr<Changes> Of(const stored::Record& record);

  // Finds their nodes now, on this thread, so that applying them need not.
  void LookUpIn(std::shared_ptr<const State> recent);

  std::vector<graph::Change> all;
  std::vector<std::optional<graph::Node>> nodes;
  // Keeps those nodes' numbers from being reused.
  std::shared_ptr<const State> looked_up_in;
};

class Machine {
 public:
  Machine(std::shared_ptr<graph::Graph> graph, Feeds feeds, store::Position position,
          std::shared_ptr<const TunedModel> model = nullptr);

  // An empty graph at the start of a new history.
  static std::unique_ptr<Machine> Create(graph::Kind kind);

  // Returns how many changes of each write had an effect. ABORTED if `record` does not follow
  // position(). After an error nothing has changed.
  absl::StatusOr<std::vector<uint32_t>> Apply(const stored::Record& record, const Changes& changes);

  // A state that has every record applied so far.
  std::shared_ptr<const State> Publish();

  const store::Position& position() const { return position_; }
  const Feeds& feeds() const { return *feeds_; }
  graph::Graph& graph() { return *graph_; }

 private:
  std::shared_ptr<graph::Graph> graph_;
  std::shared_ptr<const Feeds> feeds_;
  store::Position position_;
  std::shared_ptr<const TunedModel> model_;
};

void MoveFeed(const stored::Feed& feed, Feeds& feeds);

}  // namespace mutuals::engine
