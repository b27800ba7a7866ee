// Turns the ids of one request into the nodes of a Query, those that the graph does not have
// included, and back.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string_view>
#include <vector>

#include "core/graph/view.h"
#include "core/rank/query.h"

namespace mutuals::rank {

// It keeps pointers to the ids that it is given.
class IdResolver {
 public:
  explicit IdResolver(const graph::View& view) : view_(view) {}

  Node Resolve(std::string_view id) { return Number(id, view_.Find(id)); }
  // Rising, with no repeat.
  std::vector<Node> ResolveAll(std::span<const std::string_view> ids);

  // For Query::absent_ids, once all have been resolved.
  std::span<const std::string_view> absent_ids() const { return absent_ids_; }

 private:
  Node Number(std::string_view id, std::optional<Node> found);

  const graph::View& view_;
  absl::flat_hash_map<std::string_view, Node> absent_numbers_;
  std::vector<std::string_view> absent_ids_;
};

inline std::string_view IdOf(const graph::View& view, const Query& query, Node node) {
  return node < kFirstAbsent ? view.Id(node) : query.absent_ids[node - kFirstAbsent];
}

inline graph::NodeSet FollowersOf(const graph::View& view, Node node) {
  return node < kFirstAbsent ? view.In(node) : graph::NodeSet();
}

}  // namespace mutuals::rank
