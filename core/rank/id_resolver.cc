#include "core/rank/id_resolver.h"

#include <algorithm>

namespace mutuals::rank {

std::vector<Node> IdResolver::ResolveAll(std::span<const std::string_view> ids) {
  std::vector<std::optional<Node>> found(ids.size());
  view_.FindAll(ids, found);
  std::vector<Node> nodes(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) nodes[i] = Number(ids[i], found[i]);
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

Node IdResolver::Number(std::string_view id, std::optional<Node> found) {
  if (found) return *found;
  const auto [entry, added] = absent_numbers_.try_emplace(id, kFirstAbsent + absent_ids_.size());
  if (added) absent_ids_.push_back(id);
  return entry->second;
}

}  // namespace mutuals::rank
