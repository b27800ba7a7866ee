// What a file's pairs stand for, and the column names by which an export says so.
#pragma once

#include <string_view>

namespace mutuals::edgelist {

enum class Relation { kEdge, kBlock, kDismissal };

struct RelationNames {
  std::string_view plural;
  std::string_view source;
  std::string_view target;
};

constexpr RelationNames NamesOf(Relation relation) {
  if (relation == Relation::kBlock) return {"blocks", "blocker", "blocked"};
  if (relation == Relation::kDismissal) return {"dismissals", "dismisser", "dismissed"};
  return {"edges", "source", "target"};
}

}  // namespace mutuals::edgelist
