// A set of nodes as one version sees it: a node's friends, say. A cheap handle, valid as long as
// the view it came from.
//
// Members lie unsorted in contiguous runs, so that ranking streams through them and an insert is an
// append. Most sets are a single run. A wide set has a directory instead:
//
//  - Its members are split by range into runs of at most kMaxRunSize, so a change to a hub copies
//    one run and the directory, never the whole list.
//  - If it holds a fair share of all nodes it also has a bitmap, in pages for the same reason.
//
// Nothing that a published handle can reach is ever written again. An append writes past the end
// that earlier handles know; any other change goes to a copy.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include <absl/container/inlined_vector.h>

#include "core/graph/node.h"

namespace mutuals::graph {

// 4 KiB: long enough to stream, short enough to copy or search on each write.
inline constexpr uint32_t kMaxRunSize = 1024;

struct Run {
  Node* members;
  uint32_t size : 31;
  // Whether no published version shares `members`. Only the writer reads it.
  uint32_t fresh : 1;
  // The run holds the members from here up to the next run's `lowest`.
  Node lowest;

  std::span<const Node> span() const { return {members, size}; }
};

struct alignas(64) BitmapPage {
  static constexpr uint32_t kNodes = 4096;

  std::array<uint64_t, kNodes / 64> words;
};

// Stands in for every page that has no member.
inline constexpr BitmapPage kEmptyPage{};

class Bitmap {
 public:
  Bitmap() = default;
  explicit Bitmap(std::span<const BitmapPage* const> pages) : pages_(pages) {}

  explicit operator bool() const { return !pages_.empty(); }

  const BitmapPage& page(size_t index) const {
    return index < pages_.size() ? *pages_[index] : kEmptyPage;
  }

  bool Contains(Node node) const {
    return (page(node / BitmapPage::kNodes).words[node % BitmapPage::kNodes / 64] >> node % 64) & 1;
  }

 private:
  std::span<const BitmapPage* const> pages_;
};

struct Directory {
  // Inline where the graph is small, which saves a query two cache misses for each wide set.
  absl::InlinedVector<Run, 2> runs;
  absl::InlinedVector<const BitmapPage*, 10> pages;

  size_t RunFor(Node node) const;
};

// The index of `node` in `run`, or the size of `run`.
size_t Find(std::span<const Node> run, Node node);

class NodeSet {
 public:
  uint32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  bool Contains(Node node) const;

  // False unless the set has one.
  Bitmap bitmap() const { return wide_ ? Bitmap(directory().pages) : Bitmap(); }

  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    const Run only = {static_cast<Node*>(data_), size_};
    for (const Run& run : wide_ ? std::span<const Run>(directory().runs) : std::span(&only, 1)) {
      visit(run.span());
    }
  }

  template <typename Visit>
  void ForEach(Visit&& visit) const {
    ForEachRun([&](std::span<const Node> run) {
      for (const Node node : run) visit(node);
    });
  }

  // Starts loading the first and the last member, or the directory.
  void Prefetch() const {
    __builtin_prefetch(data_);
    __builtin_prefetch(static_cast<const Node*>(data_) + (wide_ ? 16 : size_));
  }

  // Starts loading the first few lines of members. Past those the hardware takes over.
  void PrefetchMembers() const {
    const auto run = wide_ ? directory().runs.front().span() : narrow_span();
    const size_t count = std::min<size_t>(run.size(), 128);
    for (size_t i = 0; i < count; i += 16) __builtin_prefetch(&run[i]);
  }

  // Spare bits that are versioned with the set, for its owner to use.
  uint32_t tag() const { return tag_; }
  void set_tag(uint32_t tag) { tag_ = tag; }

 private:
  friend class NodeSetEditor;

  const Directory& directory() const { return *static_cast<const Directory*>(data_); }
  std::span<const Node> narrow_span() const { return {static_cast<const Node*>(data_), size_}; }

  void* data_ = nullptr;
  uint32_t size_ : 31 = 0;
  uint32_t wide_ : 1 = 0;
  uint32_t tag_ = 0;
};

}  // namespace mutuals::graph
