// An array by node whose copies are cheap and never see later changes: a tree of three levels, in
// which a change copies the path to one small leaf unless no other copy shares it. It takes memory
// only for the leaves that have been written.
//
// Threading: as for a PersistentMap.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/graph/node.h"
#include "core/graph/persistent_map.h"

namespace mutuals::graph {

template <typename T>
class PersistentArray {
 public:
  bool empty() const { return root_ == nullptr; }

  // Any number will do for `node`. An element starts as T().
  const T& operator[](Node node) const {
    static constexpr T kDefault{};
    const size_t leaf = node / kLeafSize;
    if (empty() || leaf / kFanOut >= root_->size()) return kDefault;
    const Branch* branch = (*root_)[leaf / kFanOut].get();
    if (branch == nullptr || !(*branch)[leaf % kFanOut]) return kDefault;
    return (*(*branch)[leaf % kFanOut])[node % kLeafSize];
  }

  // The result lasts until the array is next copied.
  T& Edit(Node node, PendingVersion& pending) {
    const size_t leaf = node / kLeafSize;
    Root& root = Own(root_, pending);
    if (leaf / kFanOut >= root.size()) root.resize(leaf / kFanOut + 1);
    return Own(Own(root[leaf / kFanOut], pending)[leaf % kFanOut], pending)[node % kLeafSize];
  }

 private:
  // With its reference counts, a leaf just fits an allocation of 512 bytes.
  static constexpr size_t kLeafSize = (512 - 16) / sizeof(T);
  static constexpr size_t kFanOut = 255;

  using Leaf = std::array<T, kLeafSize>;
  using Branch = std::array<std::shared_ptr<Leaf>, kFanOut>;
  using Root = std::vector<std::shared_ptr<Branch>>;

  template <typename Piece>
  static Piece& Own(std::shared_ptr<Piece>& piece, PendingVersion& pending) {
    if (!piece) piece = std::make_shared<Piece>();
    return Unshare(piece, piece->size() * sizeof(typename Piece::value_type), pending);
  }

  std::shared_ptr<Root> root_;
};

}  // namespace mutuals::graph
