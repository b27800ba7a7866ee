// The kinds of data that a config can list.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/graph/node.h"

namespace mutuals::sync {

// In the order of reading. Those before kEdges can protect someone.
enum class Kind : uint8_t { kNodes, kBlocks, kPending, kDismissals, kEdges, kGroups };

struct KindInfo {
  Kind kind;
  // Of its section in a config, and in reports and metrics.
  std::string_view name;
  // As in "3 blocks".
  std::string_view plural;
  // The keys that name its id columns. Nodes have only one.
  std::string_view first_key;
  std::string_view second_key;
  std::optional<graph::Relation> relation;
  // How many of a pair's ids, from the first, are users.
  size_t users_in_pair = 0;
};

inline constexpr std::array<KindInfo, 6> kKinds = {{
    {Kind::kNodes, "nodes", "nodes", "id"},
    {Kind::kBlocks, "blocks", "blocks", "source", "target", graph::Relation::kBlock, 2},
    {Kind::kPending, "pending", "pending requests", "source", "target", graph::Relation::kPending,
     2},
    {Kind::kDismissals, "dismissals", "dismissals", "source", "target", graph::Relation::kDismissal,
     2},
    {Kind::kEdges, "edges", "edges", "source", "target", graph::Relation::kEdge, 2},
    {Kind::kGroups, "groups", "memberships", "node", "group", graph::Relation::kMembership, 1},
}};

constexpr const KindInfo& InfoOf(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

constexpr bool IsProtective(Kind kind) { return kind < Kind::kEdges; }

// One value for each kind.
template <typename T>
struct ByKind : std::array<T, kKinds.size()> {
  T& operator[](Kind kind) { return this->data()[static_cast<size_t>(kind)]; }
  const T& operator[](Kind kind) const { return this->data()[static_cast<size_t>(kind)]; }
};

}  // namespace mutuals::sync
