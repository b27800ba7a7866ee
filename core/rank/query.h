// A request for suggestions, and its answer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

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
  Choice score_shortlist = kByCost;
  Choice probe_shortlist = kByCost;
  Choice fill_from_shortlist = kByCost;
};

// An id that the graph does not have can still be a seed or a candidate. Within one query it gets a
// number from here up (id_resolver.h), and is a node that has nothing.
inline constexpr Node kFirstAbsent = graph::kMaxNodes;

inline std::optional<Node> IfPresent(std::optional<Node> node) {
  return node && *node < kFirstAbsent ? node : std::nullopt;
}

// A condition on a candidate's label.
struct Filter {
  enum Condition : uint8_t { kAnyOf, kNoneOf, kSameAsViewer };

  std::string_view key;
  Condition condition = kAnyOf;
  std::vector<std::string_view> values;
};

// mutuals.proto gives the meaning of the fields. Each list of nodes rises, with no repeat.
struct Query {
  // Nothing will do for an id that the graph does not have, unless the rest of the query names it.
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

  std::span<const Filter> filters;
  std::span<const Node> seeds;
  // Not with `seeds` or Scorer::kLearned.
  std::optional<Node> similar_to;
  // Not with `fill_with_popular`.
  std::optional<std::span<const Node>> candidates;
  std::string_view rotation;
  // Keeps only the nodes whose last activity is in that second or later.
  std::optional<graph::Time> active_since;
  // Snoozes that have ended by then do not count.
  graph::Time now;
  // The ids of the numbers from kFirstAbsent on.
  std::span<const std::string_view> absent_ids;

  // One contact alone must not give away its friend list.
  uint32_t RequiredMutuals() const {
    const auto is_other = [&](Node seed) { return seed != viewer; };
    return min_mutuals == 0 && std::ranges::any_of(seeds, is_other) ? 2 : min_mutuals;
  }
  // Whether a node that shares only groups with the viewer may be suggested.
  bool FillsFromGroups() const { return !similar_to && RequiredMutuals() == 0; }
  // Whether those of `candidates` that have no mutual may be suggested.
  bool FillsWithGiven() const { return candidates && RequiredMutuals() == 0; }
};

struct Suggestion {
  double score;
  uint32_t followers;
  Node node;
  // Zero for a node that shares only groups, fills a short page or is only one of the candidates.
  uint32_t mutual_count;
};

}  // namespace mutuals::rank
