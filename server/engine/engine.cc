#include "server/engine/engine.h"

#include <utility>

#include "server/base/resources.h"

namespace mutuals::engine {

Engine::Engine(const Options& options, std::unique_ptr<store::Store> store,
               metrics::Registry& registry)
    : options_(options),
      store_(std::move(store)),
      committer_(options_, store_.get(), board_, registry) {
  if (store_) snapshotter_.emplace(options_, *store_, board_, registry);

  const auto add = [&](const char* name, const char* help, uint64_t (*read)(const State&)) {
    registry.AddReading(name, help, [this, read] {
      const std::shared_ptr<const State> state = board_.Peek();
      return state ? read(*state) : 0;
    });
  };
  add("mutuals_nodes", "Nodes that have an edge.",
      [](const State& state) { return state.view->counts().nodes; });
  add("mutuals_edges", "Edges.",
      [](const State& state) { return state.view->counts().of(graph::Relation::kEdge); });
  add("mutuals_revision", "Commits so far in the current history.",
      [](const State& state) { return state.position.sequence; });
  registry.AddReading("mutuals_serving", "1 while the server answers data calls, otherwise 0.",
                      [this] { return board_.Latest().ok(); });
  registry.AddReading("mutuals_memory_bytes", "The memory that counts against the limit.",
                      [] { return MemoryInUse().resident_bytes; });
  registry.AddReading("mutuals_memory_limit_bytes", "Above this the graph may not grow.",
                      [this] { return options_.memory_limit_bytes; });
  registry.AddReading("mutuals_retained_bytes", "Memory held only for reads of old revisions.",
                      [this] { return committer_.retained_bytes(); });
}

void Engine::Start() {
  committer_.Start();
  if (!store_) return;
  store_->Watch([this] { committer_.Wake(); });
  snapshotter_->Start();
}

void Engine::Stop(Clock::time_point deadline) {
  board_.Close();
  committer_.Stop();
  if (snapshotter_) snapshotter_->Stop(deadline);
  store_.reset();
}

}  // namespace mutuals::engine
