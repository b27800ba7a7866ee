// Changes one NodeSet within a draft, copying whatever a published version shares.
//
// Each piece is copied at most once in a draft, however many changes touch it. Writer only.
#pragma once

#include <span>

#include "core/graph/draft.h"
#include "core/graph/node_set.h"

namespace mutuals::graph {

class NodeSetEditor {
 public:
  // `published` is the same set as of the version before the draft. `node_limit` is above every
  // node, and decides whether the set is dense enough for a bitmap.
  NodeSetEditor(NodeSet& set, const NodeSet& published, Node node_limit, Draft& draft)
      : set_(set), published_(published), node_limit_(node_limit), draft_(draft) {}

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
  Draft& draft_;
};

}  // namespace mutuals::graph
