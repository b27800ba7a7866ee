// One label key's values, by node.
//
// Each distinct value has a small number, and the column holds that for each node in one, two or
// four bytes, whichever the numbers need. It lies in pages that versions share until one changes.
// For a key that the policy names, it also lists the nodes that have each value.
//
// Threading: as for a PersistentMap.
#pragma once

#include <endian.h>

#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/graph/node_set.h"
#include "core/graph/persistent_map.h"

namespace mutuals::graph {

// Like a Node, it means something only within one view.
using ValueId = uint32_t;
inline constexpr ValueId kNoValue = 0;

class LabelColumn {
  using Page = std::shared_ptr<uint8_t[]>;

 public:
  explicit LabelColumn(std::string_view key) : key_(key) {}

  const std::string& key() const { return key_; }
  // How many nodes have a value.
  size_t size() const { return size_; }

  // The values, in a form small enough for a loop to keep in registers.
  class Reader {
   public:
    explicit Reader(const LabelColumn& column)
        : pages_(column.pages_), width_(column.width_), largest_id_(column.largest_id_) {}

    // Any number will do for `node`.
    ValueId operator[](Node node) const {
      const size_t page = node / kPageNodes;
      if (page >= pages_.size() || !pages_[page]) return kNoValue;
      uint32_t word = 0;
      std::memcpy(&word, pages_[page].get() + size_t{node % kPageNodes} * width_, sizeof(word));
      return le32toh(word) & largest_id_;
    }

   private:
    std::span<const Page> pages_;
    uint32_t width_;
    ValueId largest_id_;
  };

  ValueId operator[](Node node) const { return Reader(*this)[node]; }
  // No value's number is above this.
  ValueId largest_id() const { return largest_id_; }

  // kNoValue if no node has `text`.
  ValueId Find(std::string_view text) const;
  // Some node has `id`.
  std::string_view Text(ValueId id) const { return values_.Find(id)->text; }
  size_t CountOf(ValueId id) const { return values_.Find(id)->count; }
  // Likewise, and the column is indexed.
  NodeSet NodesWith(ValueId id) const { return values_.Find(id)->nodes; }

  // Appends the nodes that have `id`, by reading all of scan_bytes().
  void Scan(ValueId id, std::vector<Node>& nodes) const;
  size_t scan_bytes() const { return size_t{node_limit()} * width_; }

  // The rest is for the writer.

  bool indexed() const { return indexed_; }
  // The lists must be dropped, by passing false, before the last copy of a column ends.
  void SetIndexed(bool indexed, PendingVersion& pending);
  // `text` is not the node's present value. Empty removes that.
  void Set(Node node, std::string_view text, PendingVersion& pending);
  // About what a copy of the column holds of its own.
  size_t bytes() const { return sizeof(LabelColumn) + pages_.size() * sizeof(Page); }

 private:
  static constexpr Node kPageNodes = 4096;

  struct Value {
    std::string text;
    uint32_t count = 0;
    NodeSet nodes;
    // The last version to change `nodes`, and how that found them.
    uint64_t edited_in = 0;
    NodeSet published_nodes;
  };

  template <typename Edit>
  static void EditNodes(Value& value, PendingVersion& pending, Edit&& edit);

  // A read of the last node's value runs a little past it.
  size_t page_bytes() const { return size_t{kPageNodes} * width_ + sizeof(ValueId); }
  Node node_limit() const { return pages_.size() * kPageNodes; }

  ValueId Acquire(std::string_view text, Node node, PendingVersion& pending);
  void Release(ValueId id, Node node, PendingVersion& pending);
  ValueId UnusedId(PendingVersion& pending);
  void Widen(PendingVersion& pending);
  void Store(Node node, ValueId id, PendingVersion& pending);

  // Null where no node has had a value.
  std::vector<Page> pages_;
  uint32_t width_ = 1;
  ValueId largest_id_ = 0xFF;

  std::string key_;
  size_t size_ = 0;
  bool indexed_ = false;
  PersistentMap<std::string, ValueId, std::string_view> ids_;
  PersistentMap<ValueId, Value> values_;
  ValueId last_id_ = kNoValue;
};

}  // namespace mutuals::graph
