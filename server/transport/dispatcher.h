// What all calls share, whichever transport brought them: the credentials, and the connections,
// threads and memory that calls may use.
//
// Threading: any thread.
#pragma once

#include <atomic>
#include <string>

#include "server/api/context.h"
#include "server/api/methods.h"
#include "server/transport/bounded_thread_pool.h"
#include "server/transport/call_metrics.h"
#include "server/transport/connection_limit.h"
#include "server/transport/costly_reads.h"
#include "server/transport/credentials.h"
#include "server/transport/message_budget.h"
#include "server/transport/options.h"

namespace mutuals::transport {

// As in "/mutuals.v1.MutualsService/Write".
std::string PathOf(const api::Method& method);

// One RPC as one transport serves it.
struct Endpoint {
  // `labels` tell this transport's series from another's.
  Endpoint(const api::Method& served, metrics::Registry& registry, metrics::Labels labels = {});

  const api::Method& method;
  CallMetrics metrics;
};

struct Dispatcher {
  // `in_force` must outlive this.
  Dispatcher(Options settings, const Credentials& in_force, engine::Engine& engine,
             metrics::Registry& registry);

  // Ends the calls that have waited too long. Call it many times a second.
  void Tick();

  const Options options;
  const Credentials& credentials;
  api::Service service;
  ConnectionLimit connection_limit;
  MessageBudget message_budget;
  CostlyReads costly_reads;
  std::atomic<Clock::time_point> last_slow_query;

  // Work moves only from a pool to one declared before it, so they can be destroyed in order.
  BoundedThreadPool expensive;
  BoundedThreadPool ordinary;
  BoundedThreadPool intake;
};

}  // namespace mutuals::transport
