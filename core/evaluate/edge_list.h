// A graph as plain lists, from which copies with some edges left out are built. It holds no view,
// so a long evaluation keeps nothing of a live graph alive.
#pragma once

#include <compare>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace mutuals::evaluate {

using graph::Node;

struct Edge {
  auto operator<=>(const Edge&) const = default;  // NOLINT(modernize-use-nullptr): misread.

  Node source;
  Node target;
};

// What an evaluation does with an edge.
enum class Role : uint8_t {
  kVisible,
  // To be predicted.
  kHidden,
  // Neither seen nor predicted, because an outer evaluation hides it.
  kAbsent,
};

struct EdgeList {
  // Dismissals and the like are left out: they say nothing of how well a scorer ranks. Only the
  // edges of the journal come out dated.
  static EdgeList CopyOf(const graph::View& view);

  // The form in which `edges` would hold this pair.
  Edge Normalized(Edge pair) const;
  bool Has(Edge pair) const;

  // Of a dated edge.
  graph::Second SecondOf(size_t edge) const;

  // A graph of the edges whose role is kVisible, with the same node numbers.
  std::unique_ptr<graph::Graph> Build(std::span<const Role> roles, bool with_times) const;

  graph::Kind kind = graph::Kind::kFriends;
  // By node. Ids are distinct and not empty.
  std::vector<std::string> ids;
  std::vector<graph::Visibility> visibility;
  // Both rise strictly. A friendship appears once, with the smaller number as its source.
  std::vector<Edge> edges;
  std::vector<Edge> blocks;
  // By edge: when it first appeared, in Unix seconds, or NaN. Empty if no edge is dated.
  std::vector<double> times;
  // By node: what is known of earlier edges, which are undated here. May be empty.
  std::vector<graph::EdgeHistory> histories;
  std::vector<std::string> group_ids;
  // From a node to an index in `group_ids`. They rise strictly.
  std::vector<Edge> memberships;
};

}  // namespace mutuals::evaluate
