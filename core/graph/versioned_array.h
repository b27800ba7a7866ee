// An array by node that takes memory only where it has been written: a tree of three levels. The
// first change to a piece in each version goes to a copy, and retires the original.
//
// A VersionedArray is only a handle. A copy of it shows the array as it was, for as long as a view
// of that version may live.
//
// Threading: any thread may read a published version. Only the writer calls Edit and Free.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <span>

#include "core/graph/node.h"
#include "core/graph/pending_version.h"

namespace mutuals::graph {

template <typename T>
class VersionedArray {
 public:
  bool empty() const { return root_.empty(); }

  // Any number will do for `node`. An element starts as T().
  const T& operator[](Node node) const {
    static constexpr T kDefault{};
    const size_t leaf = node / kLeafSize;
    const Branch* branch = leaf / kFanOut < root_.size() ? root_[leaf / kFanOut] : nullptr;
    const Leaf* found = branch != nullptr ? branch->leaves[leaf % kFanOut] : nullptr;
    return found != nullptr ? (*found)[node % kLeafSize] : kDefault;
  }

  T& Edit(Node node, PendingVersion& pending) {
    const size_t index = node / kLeafSize;
    Branch& branch = EditBranch(index / kFanOut, pending);
    Leaf*& leaf = branch.leaves[index % kFanOut];
    if (!branch.fresh[index % kFanOut]) Replace(leaf, pending);
    branch.fresh.set(index % kFanOut);
    return (*leaf)[node % kLeafSize];
  }

  // Frees the latest version, once no view is left.
  void Free() {
    for (const Branch* branch : root_) {
      if (branch == nullptr) continue;
      for (const Leaf* leaf : branch->leaves) delete leaf;
      delete branch;
    }
    delete[] root_.data();
    root_ = {};
  }

 private:
  // These fit allocations of 256 and 2,048 bytes.
  static constexpr size_t kLeafSize = 256 / sizeof(T);
  static constexpr size_t kFanOut = 248;

  using Leaf = std::array<T, kLeafSize>;
  struct Branch {
    std::array<Leaf*, kFanOut> leaves;
    // The version that made this copy, and the leaves that it has made since.
    uint64_t version;
    std::bitset<kFanOut> fresh;
  };

  template <typename Piece>
  static void Replace(Piece*& piece, PendingVersion& pending) {
    if (piece != nullptr) pending.Retire(piece);
    piece = piece != nullptr ? new Piece(*piece) : new Piece();
  }

  Branch& EditBranch(size_t index, PendingVersion& pending) {
    if (index >= root_.size() || root_version_ != pending.version()) {
      const size_t size = index < root_.size() ? root_.size() : index + index / 2 + 1;
      const std::span<Branch*> root(new Branch*[size](), size);
      std::ranges::copy(root_, root.begin());
      pending.RetireArray(root_.data(), root_.size());
      root_ = root;
      root_version_ = pending.version();
    }
    Branch*& branch = root_[index];
    if (branch == nullptr || branch->version != pending.version()) {
      Replace(branch, pending);
      branch->version = pending.version();
      branch->fresh.reset();
    }
    return *branch;
  }

  std::span<Branch*> root_;
  uint64_t root_version_ = 0;
};

}  // namespace mutuals::graph
