// Everything that a read sees: the graph, its feeds and its model at one revision. Immutable.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "core/graph/view.h"
#include "server/base/status.h"
#include "server/store/store.h"

namespace mutuals::graph {
class Graph;
}

namespace mutuals::engine {

using Clock = std::chrono::steady_clock;

// What callers know of a position in the log.
struct Revision {
  uint64_t history = 0;
  uint64_t sequence = 0;

  static absl::StatusOr<Revision> Parse(std::string_view text);
  std::string ToString() const;
};

// Positions by name. A feed whose position is empty is left out.
using Feeds = std::map<std::string, std::string, std::less<>>;

struct TunedModel;

struct State {
  // Keeps the graph alive for `view` after a replica has loaded another.
  std::shared_ptr<const graph::Graph> owner;
  std::shared_ptr<const graph::View> view;
  std::shared_ptr<const Feeds> feeds;
  store::Position position;
  // `position` as callers see it.
  std::string revision;
  // Null until the graph has been tuned.
  std::shared_ptr<const TunedModel> model;
};

store::Position StartOfNewHistory();
store::Position PositionAfter(const store::Position& position);

}  // namespace mutuals::engine
