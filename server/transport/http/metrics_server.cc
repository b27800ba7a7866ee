#include "server/transport/http/metrics_server.h"

namespace mutuals::transport {
namespace {

HttpReply Answer(const metrics::Registry& registry, const HttpRequest& request) {
  constexpr std::string_view kType = "text/plain; version=0.0.4; charset=utf-8";
  if (request.path != "/metrics") return {404, kType};
  if (request.method != "GET" && request.method != "HEAD") return {405, kType};
  return {200, kType, registry.Render()};
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> StartMetricsServer(const metrics::Registry& registry,
                                                               const std::string& address) {
  auto listener = Listener::Bind(address, Listener::Wildcard::kIpv4);
  if (!listener.ok()) {
    return Error(listener.status().code(), "{}; choose another address with --metrics-listen",
                 MessageOf(listener.status()));
  }
  const auto router = [&registry](HttpExchange& exchange) {
    exchange.Reply(Answer(registry, exchange.request()));
    return nullptr;
  };
  // Each scrape has a new connection and the oldest makes way, so silent ones cannot keep it out.
  return HttpServer::Start(*std::move(listener), {.router = router,
                                                  .thread_name = "metrics",
                                                  .evict_above = limits::kMetricsConnections,
                                                  .max_age = HttpOptions::Seconds(0)});
}

}  // namespace mutuals::transport
