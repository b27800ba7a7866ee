// One NodeSet for each node, at every version that a view may still read.
//
// A row holds its newest value in place, stamped with the version that wrote it, and points to a
// chain of older values. A reader that finds a stamp no newer than its own version is done, at the
// cost of one cache line; that is nearly always. Otherwise it follows the chain.
//
// Readers never wait and never retry, because of the order of a row's first write in a version:
// the old value is chained, then the stamp is raised above every view's version, and only then does
// the value change. A reader loads in the opposite order, so if it saw any part of a new value it
// also sees the new stamp and the chain.
//
// An old value is freed with the version that replaced it. The pointer to it then dangles, but no
// view is left that is old enough to follow it.
//
// Threading: one writer, and any number of readers of published versions.
#pragma once

#include <atomic>
#include <utility>
#include <vector>

#include "core/graph/node_set.h"
#include "core/graph/pending_version.h"
#include "core/graph/reserved_array.h"

namespace mutuals::graph {

class SetTable {
  struct Row;

 public:
  struct Stamped {
    NodeSet set;
    // The version that last changed the set.
    uint64_t version;
  };

  class Reader {
   public:
    Reader(const Row* rows, uint64_t version) : rows_(rows), version_(version) {}

    Stamped ReadStamped(Node node) const {
      const Row& row = rows_[node];
      void* const data = row.data.load(std::memory_order_acquire);
      const uint64_t shape = row.shape.load(std::memory_order_acquire);
      const uint64_t stamp = row.version.load(std::memory_order_acquire);
      if (stamp <= version_) [[likely]] {
        return {NodeSet(data, shape), stamp};
      }
      const Older* older = row.older.load(std::memory_order_acquire);
      while (older->value.version > version_) older = older->next;
      return older->value;
    }

    NodeSet operator[](Node node) const { return ReadStamped(node).set; }
    void Prefetch(Node node) const { __builtin_prefetch(&rows_[node]); }

   private:
    const Row* rows_;
    uint64_t version_;
  };

  SetTable() : SetTable(Occupancy::kSparse) {}
  explicit SetTable(Occupancy occupancy) : rows_(kMaxNodes, occupancy) {}

  Reader At(uint64_t version) const { return {rows_.data(), version}; }
  Stamped ReadStamped(Node node, uint64_t version) const { return At(version).ReadStamped(node); }
  NodeSet Read(Node node, uint64_t version) const { return At(version)[node]; }
  void Prefetch(Node node) const { __builtin_prefetch(&rows_[node]); }

  // The rest is for the writer.

  void GrowTo(Node node_limit) { rows_.GrowTo(node_limit); }

  // Calls `edit(set, published)` and stores what it leaves in `set`.
  template <typename Edit>
  void Write(Node node, PendingVersion& pending, Edit&& edit) {
    Row& row = rows_[node];
    Stamped current = ReadStamped(node, pending.version());
    const Older* const older = row.older.load(std::memory_order_relaxed);
    NodeSet published = current.set;
    if (current.version != pending.version()) {
      row.older.store(pending.Keep(Older{current, older}), std::memory_order_release);
      row.version.store(pending.version(), std::memory_order_release);
      changed_.push_back(node);
    } else {
      // Rows start out stamped 0, so the first version keeps no history.
      published = older == nullptr ? NodeSet() : older->value.set;
    }
    edit(current.set, published);
    row.data.store(current.set.data_, std::memory_order_release);
    row.shape.store(current.set.shape_, std::memory_order_release);
  }

  // The nodes written since the last call, each once. Empty for version 0.
  std::vector<Node> TakeChanged() { return std::exchange(changed_, {}); }

 private:
  struct Older {
    Stamped value;
    const Older* next;
  };

  struct Row {
    std::atomic<void*> data;
    std::atomic<uint64_t> shape;
    std::atomic<uint64_t> version;
    std::atomic<const Older*> older;
  };

  ReservedArray<Row> rows_;
  std::vector<Node> changed_;
};

}  // namespace mutuals::graph
