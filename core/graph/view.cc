#include "core/graph/view.h"

#include <algorithm>

namespace mutuals::graph {

void View::FindAll(std::span<const std::string_view> ids,
                   std::span<std::optional<Node>> nodes) const {
  // A lookup misses the cache twice in a row. Taking this many through each step overlaps them.
  constexpr size_t kGroup = 64;
  std::array<uint32_t, kGroup> hashes;
  for (size_t start = 0; start < ids.size(); start += kGroup) {
    const size_t count = std::min(kGroup, ids.size() - start);
    for (size_t i = 0; i < count; ++i)
      id_table_->Prefetch(hashes[i] = IdTable::Hash(ids[start + i]));
    for (size_t i = 0; i < count; ++i) {
      if (const auto likely = id_table_->Guess(hashes[i])) {
        PrefetchIn(*likely);
        PrefetchId(*likely);
      }
    }
    for (size_t i = 0; i < count; ++i) nodes[start + i] = Find(ids[start + i], hashes[i]);
  }
}

}  // namespace mutuals::graph
