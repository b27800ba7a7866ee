#include "server/transport/dispatcher.h"

#include <utility>

namespace mutuals::transport {

using Priority = ThreadPool::Priority;

Dispatcher::Dispatcher(Options settings, engine::Engine& engine, metrics::Registry& registry)
    : options(std::move(settings)),
      service(engine, registry),
      auth(options.read_tokens, options.write_tokens),
      message_budget(registry),
      expensive("expensive", Priority::kBackground, options.threads, options.queue_limit, registry),
      ordinary("ordinary", Priority::kNormal, options.threads, options.queue_limit, registry),
      intake("intake", Priority::kNormal, options.threads, options.queue_limit, registry) {
  const std::string& service_name = api::ServiceDescriptor().full_name();
  for (const api::Method& method : api::Methods()) {
    const auto& descriptor = *api::ServiceDescriptor().FindMethodByName(method.name);
    const char* type = descriptor.client_streaming()   ? "client_stream"
                       : descriptor.server_streaming() ? "server_stream"
                                                       : "unary";
    endpoints.push_back({method, fmt::format("/{}/{}", service_name, method.name),
                         CallMetrics(registry, type, service_name, method.name)});
  }
}

void Dispatcher::Tick() {
  message_budget.CancelStalledReplies(std::chrono::duration<double>(options.stream_stall_seconds));
  service.engine.ExpireWaits();
}

}  // namespace mutuals::transport
