// The latest dated edges, from which tuning replays the recent past.
//
// A replay must start from each node's history without them, which cannot be had by subtracting.
// So an entry notes what the histories of its ends were. Entries are appended as edges come, in any
// order of time. When the room runs out, all but the latest are added to those notes and dropped.
//
// Threading: a copy is cheap and never sees later entries, and any thread may read one.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/graph/activity.h"
#include "core/graph/pending_version.h"
#include "core/graph/reserved_array.h"

namespace mutuals::graph {

class Journal {
 public:
  // It has room for twice as many, which take 30 MiB.
  static constexpr size_t kKept = 1 << 18;

  struct Entry {
    bool operator==(const Entry&) const = default;

    Node source;
    Node target;
    Second time;
    // Of the source and the target.
    std::array<EdgeHistory, 2> before;
  };

  // No edge of this time or earlier is kept.
  explicit Journal(Second floor = kNever) : floor_(floor) {}
  Second floor() const { return floor_; }

  // Every edge after floor() whose ends have not been erased, in the order of writing. Each
  // `before` is the node's history without any of them.
  std::vector<Entry> Entries() const;

  // The rest is for the writer.

  void Append(const Entry& entry, PendingVersion& pending);
  // Takes a constant time: it leaves a mark, which voids the entries before it that name `node`.
  void Erase(Node node, PendingVersion& pending) { Append({node, node, kNever}, pending); }

 private:
  static constexpr size_t kCapacity = 2 * kKept;

  std::span<const Entry> written() const { return {size_ == 0 ? nullptr : room_->data(), size_}; }
  void DropOldest(PendingVersion& pending);

  // Copies share it, since an append writes past the end that they know.
  std::shared_ptr<ReservedArray<Entry>> room_;
  size_t size_ = 0;
  Second floor_;
};

}  // namespace mutuals::graph
