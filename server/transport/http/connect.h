// The API's unary methods over HTTP, as unary calls of the Connect protocol, and /healthz.
#pragma once

#include <memory>

#include "server/transport/dispatcher.h"
#include "server/transport/http/server.h"

namespace mutuals::transport {

// It listens on the dispatcher's `http_address`, and answers UNAVAILABLE until the engine has
// recovered. Stop it, then the engine, before destroying either.
absl::StatusOr<std::unique_ptr<HttpServer>> StartConnectServer(Dispatcher& dispatcher,
                                                               metrics::Registry& registry);

}  // namespace mutuals::transport
