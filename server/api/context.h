// What an RPC is given to work with. A transport provides it, and decides on which thread.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <functional>

#include "core/rank/meter.h"
#include "core/rank/scratch.h"
#include "server/api/page_cache.h"
#include "server/api/ranking_metrics.h"
#include "server/engine/engine.h"

namespace mutuals::api {

// What lasts from call to call. Any thread may use it.
struct Service {
  Service(engine::Engine& graph_engine, metrics::Registry& registry)
      : engine(graph_engine), ranking_metrics(registry), page_cache(registry) {}

  engine::Engine& engine;
  RankingMetrics ranking_metrics;
  PageCache page_cache;
  std::atomic<bool> tuning = false;
};

// One thread's share of a read.
struct Worker {
  rank::Scratch& scratch;
  rank::Meter& meter;
};

struct Read {
  using Item = absl::FunctionRef<void(size_t index, Worker& worker)>;

  const graph::View& view() const { return *state.view; }

  Service& service;
  const engine::State& state;
  Worker worker;
  // Runs an item for each index below `count`, on several threads if they are to be had.
  std::function<void(size_t count, Item item)> for_each;
};

}  // namespace mutuals::api
