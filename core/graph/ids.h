// The mapping between users' ids and node numbers: 16 bytes a node for the id (more if it is over
// 15 bytes long) and 11 to 23 in a hash table.
//
// The mapping is not versioned. A number keeps its id from Add until Remove, and Graph calls Remove
// only when no view has the node. So a reader may look at the id of any node that its view has.
//
// Threading: one writer, and any number of readers.
#pragma once

#include <array>
#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/graph/node.h"
#include "core/graph/reserved_array.h"

namespace mutuals::graph {

// Open addressing with linear probing. It never resizes: the writer moves on to a new table, and
// each view keeps the one that it was published with.
class IdTable {
 public:
  static uint32_t Hash(std::string_view id);

  explicit IdTable(size_t capacity);

  // The first node stored under `hash` that `matches`.
  template <typename Predicate>
  std::optional<Node> Find(uint32_t hash, Predicate&& matches) const {
    for (size_t index = hash & mask_;; index = (index + 1) & mask_) {
      const uint64_t slot = slots_[index].load(std::memory_order_acquire);
      if (slot == kEmpty) return std::nullopt;
      if (slot >> 32 == hash && slot != kErased && matches(NodeIn(slot))) return NodeIn(slot);
    }
  }

  // The node that a Find will most likely return, for prefetching.
  std::optional<Node> Guess(uint32_t hash) const {
    return Find(hash, [](Node /*node*/) { return true; });
  }
  void Prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[hash & mask_]); }

  void Insert(uint32_t hash, Node node);
  void Erase(uint32_t hash, Node node);

  // Whether probes are getting long.
  bool crowded() const { return used_ * 10 > mask_ * 7; }
  size_t bytes() const { return (mask_ + 1) * sizeof(uint64_t); }

  // A table with the same entries, at most half full with `count` of them.
  std::unique_ptr<IdTable> Resized(size_t count) const;

 private:
  // Any other slot holds a hash in its high half and a node plus one in its low half.
  static constexpr uint64_t kEmpty = 0;
  static constexpr uint64_t kErased = ~uint64_t{0};

  static Node NodeIn(uint64_t slot) { return static_cast<Node>(slot) - 1; }

  const size_t mask_;
  ReservedArray<std::atomic<uint64_t>> slots_;
  size_t used_ = 0;
};

class Ids {
 public:
  Ids();
  ~Ids();

  std::string_view operator[](Node node) const { return cells_[node].text(); }
  bool Matches(Node node, std::string_view id) const { return cells_[node].Holds(id); }
  void Prefetch(Node node) const { __builtin_prefetch(&cells_[node]); }

  // The rest is for the writer.

  const std::shared_ptr<IdTable>& table() const { return table_; }
  // Above every number in use.
  Node limit() const { return limit_; }
  size_t size() const { return limit_ - free_.size(); }

  // Gives `id` a free number. A node and a group may have the same id, which Graph tells apart.
  Node Add(std::string_view id, uint32_t hash);
  // Makes `node`, which must not be below limit(), the number that the next Add returns.
  void SkipTo(Node node);
  void Remove(Node node);
  void Reserve(size_t count) { table_ = table_->Resized(count); }

 private:
  // A short id in place, or a pointer to a long one and its length. All zero when unused.
  class Cell {
   public:
    std::string_view text() const {
      if (short_size_ != kLong) return {bytes_.data(), short_size_};
      const char* data = nullptr;
      uint32_t size = 0;
      std::memcpy(&data, bytes_.data(), sizeof(data));
      std::memcpy(&size, bytes_.data() + sizeof(data), sizeof(size));
      return {data, size};
    }
    bool Holds(std::string_view id) const {
      if (short_size_ == kLong) return text() == id;
      if (short_size_ != id.size()) return false;
      // Not memcmp, whose wide loads reach into the next cache line and miss there.
      char difference = 0;
      for (size_t i = 0; i < id.size(); ++i) difference |= bytes_[i] ^ id[i];
      return difference == 0;
    }
    void Set(std::string_view id);
    void Clear();

   private:
    static constexpr uint8_t kLong = 255;

    std::array<char, 15> bytes_;
    uint8_t short_size_;
  };

  ReservedArray<Cell> cells_{kMaxNodes};
  std::shared_ptr<IdTable> table_;
  std::vector<Node> free_;
  Node limit_ = 0;
};

}  // namespace mutuals::graph
