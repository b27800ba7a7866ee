#include "core/graph/view.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace mutuals::graph {

void View::FindAll(std::span<const std::string_view> ids,
                   std::span<std::optional<Node>> nodes) const {
  // A lookup misses the cache twice in a row. Taking this many through each step overlaps them.
  constexpr size_t kBatch = 64;
  std::array<uint32_t, kBatch> hashes;
  for (size_t start = 0; start < ids.size(); start += kBatch) {
    const size_t count = std::min(kBatch, ids.size() - start);
    for (size_t i = 0; i < count; ++i)
      id_table_->Prefetch(hashes[i] = IdTable::Hash(ids[start + i]));
    for (size_t i = 0; i < count; ++i) {
      if (const auto likely = id_table_->Guess(hashes[i])) {
        PrefetchIn(*likely);
        PrefetchId(*likely);
      }
    }
    for (size_t i = 0; i < count; ++i) nodes[start + i] = Find(ids[start + i], hashes[i], kInUse);
  }
}

std::vector<Journal::Entry> View::DatedEdges() const {
  std::vector<Journal::Entry> entries = timeline_.journal().Entries();
  absl::flat_hash_set<Pair> seen(entries.size());
  const auto is_stale = [&](const Journal::Entry& entry) {
    const bool turn = kind() == Kind::kFriends && entry.target < entry.source;
    return !Out(entry.source).Contains(entry.target) ||
           !seen.insert(turn ? Pair(entry.target, entry.source) : Pair(entry.source, entry.target))
                .second;
  };
  entries.erase(entries.begin(), std::remove_if(entries.rbegin(), entries.rend(), is_stale).base());
  return entries;
}

}  // namespace mutuals::graph
