#include "core/graph/journal.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace mutuals::graph {

std::vector<Journal::Entry> Journal::Entries() const {
  const std::span<const Entry> all = written();
  absl::flat_hash_map<Node, const Entry*> last_marks;
  for (const Entry& entry : all) {
    if (entry.source == entry.target) last_marks[entry.source] = &entry;
  }
  const auto erased_since = [&](Node node, const Entry& entry) {
    const auto mark = last_marks.find(node);
    return mark != last_marks.end() && mark->second >= &entry;
  };

  std::vector<Entry> kept;
  kept.reserve(all.size());
  absl::flat_hash_map<Node, EdgeHistory> histories(all.size());
  // The map is far larger than a cache.
  const auto prefetch_after = [&](const Entry& entry, std::span<const Entry> entries) {
    constexpr ptrdiff_t kAhead = 8;
    if (&entries.back() - &entry < kAhead) return;
    histories.prefetch((&entry)[kAhead].source);
    histories.prefetch((&entry)[kAhead].target);
  };
  for (const Entry& entry : all) {
    prefetch_after(entry, all);
    const bool keep = entry.time > floor_ && !erased_since(entry.source, entry) &&
                      !erased_since(entry.target, entry);
    if (keep) kept.push_back(entry);
    for (size_t end = 0; const Node node : {entry.source, entry.target}) {
      const EdgeHistory& before = entry.before[end++];
      if (erased_since(node, entry)) continue;
      EdgeHistory& history = histories.try_emplace(node, before).first->second;
      if (entry.time <= floor_) history.Add(entry.time);
    }
  }
  for (Entry& entry : kept) {
    prefetch_after(entry, kept);
    entry.before = {histories[entry.source], histories[entry.target]};
  }
  return kept;
}

void Journal::Append(const Entry& entry, PendingVersion& pending) {
  if (size_ == kCapacity) DropOldest(pending);
  if (!room_) {
    room_ = std::make_shared<ReservedArray<Entry>>(kCapacity, Occupancy::kSparse);
    room_->GrowTo(kCapacity);
  }
  (*room_)[size_++] = entry;
}

void Journal::DropOldest(PendingVersion& pending) {
  std::vector<Second> times(size_);
  std::ranges::transform(written(), times.begin(), &Entry::time);
  std::ranges::nth_element(times, times.begin() + kKept, std::greater());
  floor_ = std::max(floor_, times[kKept]);

  const std::vector<Entry> kept = Entries();
  pending.Charge(kCapacity * sizeof(Entry));
  *this = Journal(floor_);
  for (const Entry& entry : kept) Append(entry, pending);
}

}  // namespace mutuals::graph
