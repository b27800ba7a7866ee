// What all calls share.
#pragma once

#include <atomic>

#include "server/engine/engine.h"
#include "server/rpc/auth.h"
#include "server/rpc/lane.h"
#include "server/rpc/large_messages.h"
#include "server/rpc/methods.h"
#include "server/rpc/options.h"
#include "server/rpc/rpc_metrics.h"

namespace mutuals::rpc {

struct Backend {
  Backend(const Options& settings, engine::Engine& graph_engine, metrics::Registry& registry)
      : options(settings),
        engine(graph_engine),
        auth(options.read_tokens, options.write_tokens),
        ranking_metrics(registry),
        large_messages(registry),
        expensive("expensive", Lane::Priority::kBackground, options.threads, options.queue_limit,
                  registry),
        ordinary("ordinary", Lane::Priority::kNormal, options.threads, options.queue_limit,
                 registry),
        intake("intake", Lane::Priority::kNormal, options.threads, options.queue_limit, registry) {}

  const Options options;
  engine::Engine& engine;
  const Auth auth;
  RankingMetrics ranking_metrics;
  LargeMessages large_messages;
  std::atomic<engine::Clock::time_point> last_slow_query;

  // Work moves only from a lane to one declared before it, so they can be destroyed in order.
  Lane expensive;
  Lane ordinary;
  Lane intake;
};

// One RPC as it is served.
struct Endpoint {
  const Method& method;
  MethodMetrics metrics;
  // Its place among the service's methods.
  int index;
};

}  // namespace mutuals::rpc
