// A hash map whose copies are cheap and never see later changes: a trie of hash digits, in which a
// change copies the path to one small leaf unless no other copy shares it.
//
// Threading: any thread may read a copy. Only the writer may change, copy or destroy one, which is
// what makes a reference count of one mean that nobody else can see a piece.
#pragma once

#include <absl/hash/hash.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "core/graph/pending_version.h"

namespace mutuals::graph {

// `object`, which is first copied if it is shared. `bytes` is about how much the old one holds.
template <typename T>
T& Unshare(std::shared_ptr<T>& object, size_t bytes, PendingVersion& pending) {
  if (object.use_count() > 1) {
    pending.Charge(bytes);
    object = std::make_shared<T>(*object);
  }
  return *object;
}

// `Probe` is what keys are looked up by.
template <typename Key, typename Value, typename Probe = Key>
class PersistentMap {
 public:
  size_t size() const { return size_; }

  // Null if `key` is absent.
  const Value* Find(Probe key) const {
    const Piece* piece = root_.get();
    for (size_t hash = Hash(key); piece != nullptr && !piece->is_leaf(); hash /= kFanOut) {
      piece = piece->children[hash % kFanOut].get();
    }
    if (piece == nullptr) return nullptr;
    const auto found = std::ranges::find(piece->entries, key, &Entry::first);
    return found == piece->entries.end() ? nullptr : &found->second;
  }

  // Adds `key` if it is absent. The result lasts until the next change.
  Value& Edit(Probe key, PendingVersion& pending) {
    std::shared_ptr<Piece>* link = &root_;
    for (size_t digits = Hash(key), scale = 1;; digits /= kFanOut, scale *= kFanOut) {
      Piece& piece = Own(*link, pending);
      if (piece.is_leaf()) {
        const auto found = std::ranges::find(piece.entries, key, &Entry::first);
        if (found != piece.entries.end()) return found->second;
        if (piece.entries.size() < kLeafSize || scale == kLastScale) {
          ++size_;
          return piece.entries.emplace_back(key, Value()).second;
        }
        Split(piece, scale, pending);
      }
      link = &piece.children[digits % kFanOut];
    }
  }

  // `key` must be present.
  void Erase(Probe key, PendingVersion& pending) {
    EraseBelow(root_, key, Hash(key), pending);
    --size_;
  }

 private:
  static constexpr size_t kFanOut = 16;
  static constexpr size_t kLeafSize = 64;
  // The hash has no digit left to split a leaf by.
  static constexpr size_t kLastScale = SIZE_MAX / kFanOut + 1;

  using Entry = std::pair<Key, Value>;

  // It has entries or children, never both.
  struct Piece {
    bool is_leaf() const { return children.empty(); }

    std::vector<Entry> entries;
    std::vector<std::shared_ptr<Piece>> children;
  };

  static size_t Hash(Probe key) { return absl::Hash<Probe>()(key); }

  static Piece& Own(std::shared_ptr<Piece>& link, PendingVersion& pending) {
    if (!link) link = std::make_shared<Piece>();
    const size_t bytes =
        link->entries.size() * sizeof(Entry) + link->children.size() * sizeof(link);
    return Unshare(link, sizeof(Piece) + bytes, pending);
  }

  static void Split(Piece& leaf, size_t scale, PendingVersion& pending) {
    leaf.children.resize(kFanOut);
    for (Entry& entry : std::exchange(leaf.entries, {})) {
      Piece& child = Own(leaf.children[Hash(entry.first) / scale % kFanOut], pending);
      child.entries.push_back(std::move(entry));
    }
  }

  static void EraseBelow(std::shared_ptr<Piece>& link, Probe key, size_t digits,
                         PendingVersion& pending) {
    Piece& piece = Own(link, pending);
    if (piece.is_leaf()) {
      piece.entries.erase(std::ranges::find(piece.entries, key, &Entry::first));
    } else {
      EraseBelow(piece.children[digits % kFanOut], key, digits / kFanOut, pending);
    }
    const auto exists = [](const std::shared_ptr<Piece>& child) { return child != nullptr; };
    if (piece.entries.empty() && std::ranges::none_of(piece.children, exists)) link.reset();
  }

  std::shared_ptr<Piece> root_;
  size_t size_ = 0;
};

}  // namespace mutuals::graph
