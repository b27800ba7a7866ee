#include "server/transport/dispatcher.h"

#include <utility>

namespace mutuals::transport {

using Priority = ThreadPool::Priority;

std::string PathOf(const api::Method& method) {
  return fmt::format("/{}/{}", api::ServiceDescriptor().full_name(), method.name);
}

Endpoint::Endpoint(const api::Method& served, metrics::Registry& registry, metrics::Labels labels)
    : method(served),
      metrics(registry, *api::ServiceDescriptor().FindMethodByName(served.name),
              std::move(labels)) {}

Dispatcher::Dispatcher(Options settings, const Credentials& in_force, engine::Engine& engine,
                       metrics::Registry& registry)
    : options(std::move(settings)),
      credentials(in_force),
      service(engine, registry),
      connection_limit(engine.options().memory_limit_bytes, registry),
      message_budget(registry),
      expensive("expensive", Priority::kBackground, options.threads, options.queue_limit, registry),
      ordinary("ordinary", Priority::kNormal, options.threads, options.queue_limit, registry),
      intake("intake", Priority::kNormal, options.threads, options.queue_limit, registry) {}

void Dispatcher::Tick() {
  message_budget.CancelStalledReplies(std::chrono::duration<double>(options.stream_stall_seconds));
  service.engine.ExpireWaits();
}

}  // namespace mutuals::transport
