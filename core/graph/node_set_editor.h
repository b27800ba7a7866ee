// Changes one NodeSet within a pending version, copying whatever a published version shares.
//
// Each piece is copied at most once a version, however many changes touch it. Writer only.
#pragma once

#include <span>

#include "core/graph/node_set.h"
#include "core/graph/pending_version.h"
#include "core/graph/set_table.h"

namespace mutuals::graph {

class NodeSetEditor {
 public:
  // `published` is the same set as of the version before. `node_limit` is above every
  // node, and decides whether the set is dense enough for a bitmap.
  NodeSetEditor(NodeSet& set, const NodeSet& published, Node node_limit, PendingVersion& pending)
      : set_(set), published_(published), node_limit_(node_limit), pending_(pending) {}

  // `node` must be absent.
  void Insert(Node node);
  // `node` must be present.
  void Erase(Node node);
  void Clear();
  // The set must be empty, and `members` in rising order.
  void Assign(std::span<const Node> members);

 private:
  bool shared() const { return set_.data_ == published_.data_; }
  void SetSize(uint64_t size) { set_.shape_ = (set_.shape_ & ~NodeSet::kSizeBits) | size; }
  void SetFlag(uint64_t flag, bool on) {
    set_.shape_ = on ? set_.shape_ | flag : set_.shape_ & ~flag;
  }
  bool DeservesBitmap(uint64_t size) const;
  Run OnlyRun() const;

  Directory& EditDirectory();
  void Split(Directory& directory, size_t index);
  void MergeIfShort(Directory& directory, size_t index);
  void FlipBit(Directory& directory, Node node);
  void AddBitmap(Directory& directory);
  void DropBitmap(Directory& directory);

  NodeSet& set_;
  const NodeSet published_;
  const Node node_limit_;
  PendingVersion& pending_;
};

// Calls `edit` with an editor of the set of `node` in `table`.
template <typename Edit>
void EditSet(SetTable& table, Node node, Node node_limit, PendingVersion& pending, Edit&& edit) {
  table.Write(node, pending, [&](NodeSet& set, const NodeSet& published) {
    edit(NodeSetEditor(set, published, node_limit, pending));
  });
}

}  // namespace mutuals::graph
