// The arrays that a Graph writes and its Views read.
//
// Each relation has a table for each direction, 32 bytes a node. A friendship is its own reverse,
// so a friends graph uses one table for both. The tables of the other relations take memory only in
// the pages of nodes that have any.
#pragma once

#include <array>

#include "core/graph/ids.h"
#include "core/graph/node.h"
#include "core/graph/set_table.h"

namespace mutuals::graph {

// The tag of a node's incoming edges holds these flags, so that one cache line tells a query all it
// needs to know about a candidate. In a follows graph, the tag of a node's outgoing edges counts
// the follows that are returned.
enum Flag : uint32_t {
  // The number stands for an id: one with a link of any relation, a label, a visibility setting or
  // an activity.
  kInUse = 1,
  // These two are what is in effect, so that a query need not ask who is withdrawn.
  kNotSuggestible = 2,
  kNotUsableAsMutual = 4,
  // The id is a group's. This outlasts kInUse, for as long as the number keeps that id.
  kGroup = 8,
  kWithdrawn = 16,
  // The node's own settings, which outlast a withdrawal.
  kSetNotSuggestible = 32,
  kSetNotUsableAsMutual = 64,
};

inline uint32_t FlagsFor(Visibility settings) {
  return kInUse | (settings.suggestible ? 0U : kNotSuggestible | kSetNotSuggestible) |
         (settings.usable_as_mutual ? 0U : kNotUsableAsMutual | kSetNotUsableAsMutual) |
         (settings.withdrawn ? kNotSuggestible | kNotUsableAsMutual | kWithdrawn : 0U);
}

// As it was set: the inverse of FlagsFor.
inline Visibility SettingsOf(const NodeSet& incoming) {
  const uint32_t flags = incoming.tag();
  return {(flags & kSetNotSuggestible) == 0, (flags & kSetNotUsableAsMutual) == 0,
          (flags & kWithdrawn) != 0};
}

// As it is in effect.
inline Visibility VisibilityOf(const NodeSet& incoming) {
  const uint32_t flags = incoming.tag();
  return {(flags & kNotSuggestible) == 0, (flags & kNotUsableAsMutual) == 0,
          (flags & kWithdrawn) != 0};
}

struct Tables {
  explicit Tables(Kind graph_kind) : kind(graph_kind) {}

  size_t IndexOf(Relation relation, Direction direction) const {
    const bool symmetric = IsSymmetric(kind, relation);
    return static_cast<size_t>(relation) * 2 + (direction == Direction::kIncoming && !symmetric);
  }
  SetTable& of(Relation relation, Direction direction) {
    return sets[IndexOf(relation, direction)];
  }
  const SetTable& of(Relation relation, Direction direction) const {
    return sets[IndexOf(relation, direction)];
  }

  const Kind kind;
  Ids ids;
  // Edges come first, and the rest are sparse.
  std::array<SetTable, 2 * std::size(kRelations)> sets = {SetTable(Occupancy::kDense),
                                                          SetTable(Occupancy::kDense)};
};

}  // namespace mutuals::graph
