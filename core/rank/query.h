// A request for suggestions, and its answer.
#pragma once

#include <cstdint>
#include <span>

#include "core/graph/node.h"
#include "core/rank/model.h"
#include "core/rank/scorer.h"

namespace mutuals::rank {

using graph::Node;

// A search picks each of its methods by estimated cost. All give the same answer, which tests check
// by forcing them.
struct Plan {
  enum Choice : uint8_t { kByCost, kAlways, kNever };

  static bool Decide(Choice choice, bool cheaper) {
    return choice == kByCost ? cheaper : choice == kAlways;
  }

  Choice prune_hubs = kByCost;
  Choice add_bitmaps = kByCost;
  Choice sweep = kByCost;
  Choice wide_counters = kByCost;
  Choice tag_counters = kByCost;
  Choice rescore_by_list = kByCost;
  Choice probe_popular = kByCost;
  Choice walk_popular = kByCost;
};

struct Query {
  // Nothing for an id that the graph does not have.
  std::optional<Node> viewer;
  Scorer scorer = Scorer::kAdamicAdar;
  uint32_t limit = 10;
  uint32_t min_mutuals = 0;
  // In rising order.
  std::span<const Node> exclude;
  bool fill_with_popular = false;
  Plan plan;
  // For Scorer::kLearned, which must have one.
  const Model* model = nullptr;
};

struct Suggestion {
  double score;
  uint32_t followers;
  Node node;
  // Zero only for a node that fills a short page.
  uint32_t mutual_count;
};

}  // namespace mutuals::rank
