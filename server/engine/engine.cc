#include "server/engine/engine.h"

#include <optional>
#include <utility>

#include "server/engine/log_applier.h"
#include "server/engine/snapshotter.h"
#include "server/engine/state_publisher.h"
#include "server/engine/write_pipeline.h"

namespace mutuals::engine {

struct Engine::Parts {
  Parts(Options engine_options, std::unique_ptr<store::Store> graph_store,
        metrics::Registry& registry)
      : options(std::move(engine_options)),
        store(std::move(graph_store)),
        publisher(options, /*shared=*/store != nullptr && store->shared(), registry),
        applier(options, store.get(), publisher, registry),
        pipeline(options, store.get(), applier, registry) {
    if (store) snapshotter.emplace(options, *store, publisher, registry);
  }

  const Options options;
  std::unique_ptr<store::Store> store;
  StatePublisher publisher;
  LogApplier applier;
  WritePipeline pipeline;
  std::optional<Snapshotter> snapshotter;
};

Engine::Engine(const Options& options, std::unique_ptr<store::Store> store,
               metrics::Registry& registry)
    : parts_(std::make_unique<Parts>(options, std::move(store), registry)) {
  registry.AddReading("mutuals_memory_bytes", "The memory that counts against the limit.",
                      options.memory_in_use);
  registry.AddReading("mutuals_memory_limit_bytes", "Above this the graph may not grow.",
                      [limit = options.memory_limit_bytes] { return limit; });
  registry.AddReading("mutuals_retained_bytes", "Memory held only for reads of old revisions.",
                      [this] { return retention().bytes; });
}

Engine::~Engine() { Stop(Clock::time_point::min()); }

void Engine::Start() {
  parts_->pipeline.Start();
  if (!parts_->store) return;
  parts_->store->Watch([this] { parts_->pipeline.Wake(); });
  parts_->snapshotter->Start();
}

void Engine::Close() { parts_->publisher.Close(); }

void Engine::Stop(Clock::time_point deadline) {
  Close();
  parts_->applier.Interrupt();
  parts_->pipeline.Stop();
  if (parts_->snapshotter) parts_->snapshotter->Stop(deadline);
  parts_->store.reset();
}

void Engine::Write(PendingWrite pending) {
  if (const absl::Status refusal = serving(); !refusal.ok()) return pending.done(refusal);
  parts_->pipeline.Submit(std::move(pending));
}

absl::StatusOr<StatePtr> Engine::Read(const ReadRequest& request) const {
  return parts_->publisher.Read(request);
}

void Engine::Await(const ReadRequest& request, std::function<void(absl::Status)> done) {
  parts_->publisher.Await(request, std::move(done));
  // No notification may come, as behind a pooler, and the next poll is a while off.
  parts_->pipeline.Wake();
}

void Engine::ExpireWaits() { parts_->publisher.AnswerWaiters(); }

absl::Status Engine::serving() const { return parts_->publisher.serving(); }
bool Engine::closed() const { return parts_->publisher.closed(); }
absl::Status Engine::failure() const { return parts_->pipeline.failure(); }
Retention Engine::retention() const { return parts_->applier.retention(); }
const Options& Engine::options() const { return parts_->options; }

}  // namespace mutuals::engine
