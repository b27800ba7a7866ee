// A graph, its feeds and its model, moved forward one record at a time. A live commit, recovery and
// a replica all take this one step, which is why they agree.
//
// Threading: one thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/graph/graph.h"
#include "server/engine/state.h"
#include "server/engine/write.h"

namespace mutuals::engine {

// A record's changes, ready to apply. They point into it.
struct Changes {
  static absl::StatusOr<Changes> Of(const stored::Record& record);

  bool only_links() const;
  // Finds their nodes now, on this thread, so that applying them need not.
  void LookUpIn(StatePtr recent);

  std::vector<graph::Change> all;
  std::vector<LabelBuffer> labels;
  std::vector<std::optional<graph::Node>> nodes;
  // Keeps those nodes' numbers from being reused.
  StatePtr looked_up_in;
};

class StateMachine {
 public:
  // `graph` is that of the snapshot which `manifest` describes.
  StateMachine(std::shared_ptr<graph::Graph> graph, const stored::Manifest& manifest);

  // Returns how many changes of each write had an effect. ABORTED if `record` does not follow
  // position(). After an error nothing has changed. `between_steps` is as in Graph::ApplyInSteps,
  // and is not called if the changes have been looked up.
  absl::StatusOr<std::vector<uint32_t>> Apply(const stored::Record& record, const Changes& changes,
                                              const std::function<void()>& between_steps);

  // A state that has every record applied so far.
  StatePtr Publish();

  const store::Position& position() const { return position_; }
  const Epoch& epoch() const { return epochs_->back(); }
  const Feeds& feeds() const { return *feeds_; }
  graph::Graph& graph() { return *graph_; }
  const graph::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<graph::Graph> graph_;
  std::shared_ptr<const Feeds> feeds_;
  std::shared_ptr<const TunedModel> model_;
  std::shared_ptr<const Epochs> epochs_;
  store::Position position_;
};

// Puts `manifest` at the start of a new history, in a store that is running as `instance`.
void BeginHistory(const store::Position& start, uint64_t instance, stored::Manifest& manifest);
store::Position StartOfNewHistory();

void MoveFeed(const stored::Feed& feed, Feeds& feeds);

}  // namespace mutuals::engine
