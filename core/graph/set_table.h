// One NodeSet for each node, at every version that a view may still read.
//
// A row holds its newest value in place, stamped with the version that wrote it, and points to a
// chain of older values. A reader that finds a stamp no newer than its own version is done, at the
// cost of one cache line; that is nearly always. Otherwise it follows the chain.
//
// Readers never wait and never retry, because of the order of a row's first write in a draft:
// the old value is chained, then the stamp is raised above every view's version, and only then does
// the value change. A reader loads in the opposite order, so if it saw any part of a new value it
// also sees the new stamp and the chain.
//
// An old value is freed with the draft that replaced it. The pointer to it then dangles, but no
// view is left that is old enough to follow it.
//
// Threading: one writer, and any number of readers of published versions.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <utility>
#include <vector>

#include "core/graph/draft.h"
#include "core/graph/node_set.h"
#include "core/graph/reserved_array.h"

namespace mutuals::graph {

class SetTable {
 public:
  struct Stamped {
    NodeSet set;
    // The version that last changed the set.
    uint64_t version;
  };

  explicit SetTable(Occupancy occupancy) : rows_(kMaxNodes, occupancy) {}

  Stamped ReadStamped(Node node, uint64_t version) const {
    const Row& row = rows_[node];
    const Words words = {row.words[0].load(std::memory_order_acquire),
                         row.words[1].load(std::memory_order_acquire)};
    const uint64_t stamp = row.version.load(std::memory_order_acquire);
    if (stamp <= version) [[likely]] {
      return {std::bit_cast<NodeSet>(words), stamp};
    }
    const Older* older = row.older.load(std::memory_order_acquire);
    while (older->value.version > version) older = older->next;
    return older->value;
  }

  NodeSet Read(Node node, uint64_t version) const { return ReadStamped(node, version).set; }

  void Prefetch(Node node) const { __builtin_prefetch(&rows_[node]); }

  // The rest is for the writer.

  void GrowTo(Node node_limit) { rows_.GrowTo(node_limit); }

  // Calls `edit(set, published)` and stores what it leaves in `set`.
  template <typename Edit>
  void Write(Node node, Draft& draft, Edit&& edit) {
    Row& row = rows_[node];
    Stamped current = ReadStamped(node, draft.version());
    const Older* older = row.older.load(std::memory_order_relaxed);
    if (current.version != draft.version()) {
      older = draft.Keep(Older{current, older});
      row.older.store(older, std::memory_order_release);
      row.version.store(draft.version(), std::memory_order_release);
      changed_.push_back(node);
    }
    // Rows start out stamped 0, so the first draft keeps no history.
    edit(current.set, older == nullptr ? NodeSet() : older->value.set);
    const auto words = std::bit_cast<Words>(current.set);
    row.words[0].store(words[0], std::memory_order_release);
    row.words[1].store(words[1], std::memory_order_release);
  }

  // The nodes written since the last call, each once. Empty for version 0.
  std::vector<Node> TakeChanged() { return std::exchange(changed_, {}); }

 private:
  using Words = std::array<uint64_t, 2>;

  struct Older {
    Stamped value;
    const Older* next;
  };

  struct Row {
    std::array<std::atomic<uint64_t>, 2> words;
    std::atomic<uint64_t> version;
    std::atomic<const Older*> older;
  };

  ReservedArray<Row> rows_;
  std::vector<Node> changed_;
};

}  // namespace mutuals::graph
