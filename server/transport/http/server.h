// An HTTP/1.1 server with threads of its own. The API and the metrics page each have one.
//
// Threading: one thread owns it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "server/base/limits.h"
#include "server/metrics/registry.h"
#include "server/transport/connection_limit.h"
#include "server/transport/credentials.h"
#include "server/transport/http/exchange.h"
#include "server/transport/listener.h"

namespace mutuals::transport {

// What the pointers refer to must outlive the server.
struct HttpOptions {
  using Seconds = std::chrono::duration<double>;

  HttpExchange::Router router;
  const char* thread_name = "http";
  size_t threads = 1;
  // For TLS, if they have it.
  const Credentials* credentials = nullptr;

  // A new connection that this has no room for is closed.
  ConnectionLimit* connection_limit = nullptr;
  // Past this many on a thread, the oldest is closed instead.
  std::optional<size_t> evict_above;
  // Once a connection is about this old, its next reply is its last.
  std::optional<Seconds> max_age;

  Seconds request_wait = limits::kHttpRequestWait;
  Seconds reply_wait = limits::kHttpRequestWait;
  // Counts the clients that ran out of time partway through a request or a reply.
  metrics::Counter* stalled_clients = nullptr;
};

class HttpServer {
 public:
  static std::unique_ptr<HttpServer> Start(std::unique_ptr<Listener> listener, HttpOptions options);
  // Waits for every handler to reply.
  virtual ~HttpServer() = default;

  // With the port that was chosen if it was 0.
  virtual const std::string& address() const = 0;

  // Takes no more connections, and closes each one once it has no request.
  virtual void Drain() = 0;
  // Drains, and cancels the requests that are still open at `deadline`.
  virtual void Stop(Clock::time_point deadline) = 0;
};

}  // namespace mutuals::transport
