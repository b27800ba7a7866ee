// Everything that a read sees: the graph, its feeds and its model at one revision. Immutable.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/graph/view.h"
#include "server/engine/revision.h"
#include "server/store/store.h"

namespace mutuals::graph {
class Graph;
}

namespace mutuals::engine {

struct Feed {
  std::string position;
  // Up to when it has delivered its source.
  std::optional<graph::Time> as_of;
};

// By name. A feed whose position is empty is left out.
using Feeds = std::map<std::string, Feed, std::less<>>;

struct TunedModel;

struct State {
  // Keeps the graph alive for `view` after a replica has loaded another.
  std::shared_ptr<const graph::Graph> owner;
  std::shared_ptr<const graph::View> view;
  std::shared_ptr<const Feeds> feeds;
  // Null until the graph has been tuned.
  std::shared_ptr<const TunedModel> model;
  std::shared_ptr<const Epochs> epochs;
  store::Position position;
  // `position` as callers see it.
  std::string revision;
};

using StatePtr = std::shared_ptr<const State>;

}  // namespace mutuals::engine
