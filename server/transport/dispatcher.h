// What all calls share, whichever transport brought them: the API's methods, the tokens, and the
// threads and memory that calls may use.
//
// Threading: any thread.
#pragma once

#include <atomic>
#include <deque>

#include "server/api/context.h"
#include "server/api/methods.h"
#include "server/transport/auth.h"
#include "server/transport/bounded_thread_pool.h"
#include "server/transport/call_metrics.h"
#include "server/transport/message_budget.h"
#include "server/transport/options.h"

namespace mutuals::transport {

// One RPC as it is served.
struct Endpoint {
  const api::Method& method;
  // As in "/mutuals.v1.MutualsService/Write".
  std::string path;
  CallMetrics metrics;
};

struct Dispatcher {
  Dispatcher(Options settings, engine::Engine& engine, metrics::Registry& registry);

  // Ends the calls that have waited too long. Call it many times a second.
  void Tick();

  const Options options;
  api::Service service;
  std::deque<Endpoint> endpoints;
  const Auth auth;
  MessageBudget message_budget;
  std::atomic<Clock::time_point> last_slow_query;

  // Work moves only from a pool to one declared before it, so they can be destroyed in order.
  BoundedThreadPool expensive;
  BoundedThreadPool ordinary;
  BoundedThreadPool intake;
};

}  // namespace mutuals::transport
