// An engine whose calls block, for tests.
#pragma once

#include <future>
#include <memory>
#include <thread>
#include <vector>

#include "server/engine/engine.h"

namespace mutuals::engine {

inline graph::Change Link(std::string_view source, std::string_view target,
                          graph::Relation relation = graph::Relation::kEdge) {
  return {graph::Change::Action::kLink, source, target, relation};
}

inline Write WriteOf(const std::vector<graph::Change>& changes) {
  Write write;
  for (const graph::Change& change : changes) write.Add(change);
  return write;
}

class TestEngine {
 public:
  explicit TestEngine(const Options& options = {}, std::unique_ptr<store::Store> store = nullptr)
      : engine(options, std::move(store), registry) {
    engine.Start();
    while (!engine.serving().ok() && engine.failure().ok()) std::this_thread::yield();
  }

  std::future<absl::StatusOr<Receipt>> Submit(Write write) {
    const auto result = std::make_shared<std::promise<absl::StatusOr<Receipt>>>();
    auto future = result->get_future();
    engine.Write(
        {std::move(write), Clock::time_point::max(),
         [result](const absl::StatusOr<Receipt>& receipt) { result->set_value(receipt); }});
    return future;
  }

  absl::StatusOr<Receipt> Commit(const std::vector<graph::Change>& changes) {
    return Submit(WriteOf(changes)).get();
  }

  // `request` must last until the result is ready.
  std::future<absl::Status> Await(const ReadRequest& request) {
    const auto result = std::make_shared<std::promise<absl::Status>>();
    auto future = result->get_future();
    engine.Await(request, [result](absl::Status status) { result->set_value(std::move(status)); });
    return future;
  }

  absl::StatusOr<StatePtr> Read(std::string_view min_revision = "") {
    const Caller caller;
    ReadRequest request = {.arrived = Clock::now(), .caller = &caller};
    RETURN_IF_ERROR(request.min_revision.RaiseTo(min_revision));
    while (true) {
      absl::StatusOr<StatePtr> state = engine.Read(request);
      if (!state.ok() || *state != nullptr) return state;
      RETURN_IF_ERROR(Await(request).get());
    }
  }

  // The revision that the next write will have, if the graph is new.
  std::string NextRevision() {
    const Revision now = Revision::Parse(Read().value()->revision).value();
    return Revision{now.epoch, now.sequence + 1}.ToString();
  }

  metrics::Registry registry;
  Engine engine;
};

}  // namespace mutuals::engine
