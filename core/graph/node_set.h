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
  static constexpr uint64_t kVersions = 1 << 20;

  Node* members;
  uint32_t size : 11;
  // Whether no published version shares `members`. Only the writer reads it.
  uint32_t fresh : 1;
  // The version that last changed the run, modulo kVersions.
  uint32_t version : 20;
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

  const uint64_t& WordOf(Node node) const {
    return page(node / BitmapPage::kNodes).words[node % BitmapPage::kNodes / 64];
  }
  bool Contains(Node node) const { return (WordOf(node) >> node % 64) & 1; }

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
  NodeSet() = default;

  uint32_t size() const { return shape_ & kSizeBits; }
  bool empty() const { return size() == 0; }

  bool Contains(Node node) const;

  bool has_bitmap() const { return (shape_ & kHasBitmap) != 0; }
  // False unless the set has one.
  Bitmap bitmap() const { return has_bitmap() ? Bitmap(directory().pages) : Bitmap(); }

  template <typename Visit>
  void ForEachRun(Visit&& visit) const {
    if (!wide()) return visit(narrow_span());
    for (const Run& run : directory().runs) visit(run.span());
  }

  template <typename Visit>
  void ForEach(Visit&& visit) const {
    ForEachRun([&](std::span<const Node> run) {
      for (const Node node : run) visit(node);
    });
  }

  // Calls `visit(lowest, end, members)` for ranges of nodes that cover every change after version
  // `since`. The set is of version `now`.
  template <typename Visit>
  void ForEachChangedRange(uint64_t since, uint64_t now, Visit&& visit) const {
    if (!wide()) return visit(Node{0}, kMaxNodes, narrow_span());
    const auto& runs = directory().runs;
    for (size_t i = 0; i < runs.size(); ++i) {
      if ((now - runs[i].version) % Run::kVersions >= now - since) continue;
      visit(runs[i].lowest, i + 1 < runs.size() ? runs[i + 1].lowest : kMaxNodes, runs[i].span());
    }
  }

  // Starts loading the first and the last member, or the directory.
  void Prefetch() const {
    __builtin_prefetch(data_);
    __builtin_prefetch(static_cast<const Node*>(data_) + (wide() ? kNodesPerLine : size()));
  }

  // Starts loading the first few lines of members. Past those the hardware takes over.
  void PrefetchMembers() const {
    const std::span<const Node> run = wide() ? directory().runs.front().span() : narrow_span();
#pragma GCC unroll 8
    for (size_t line = 0; line < 8; ++line) {
      __builtin_prefetch(run.data() + std::min(line * kNodesPerLine, run.size()));
    }
  }

  // After Prefetch, starts loading what an insert of `node` writes, and perhaps what Contains
  // reads.
  void PrefetchPlaceOf(Node node, bool for_search) const;

  // Spare bits that are versioned with the set, for its owner to use.
  uint32_t tag() const { return shape_ >> 32; }
  void set_tag(uint32_t tag) { shape_ = uint64_t{tag} << 32 | static_cast<uint32_t>(shape_); }

 private:
  friend class NodeSetEditor;
  friend class SetTable;

  static constexpr size_t kNodesPerLine = 64 / sizeof(Node);
  static constexpr uint64_t kSizeBits = kMaxNodes - 1;
  static constexpr uint64_t kWide = kMaxNodes;
  static constexpr uint64_t kHasBitmap = kWide * 2;

  NodeSet(void* data, uint64_t shape) : data_(data), shape_(shape) {}

  bool wide() const { return (shape_ & kWide) != 0; }
  const Directory& directory() const { return *static_cast<const Directory*>(data_); }
  std::span<const Node> narrow_span() const { return {static_cast<const Node*>(data_), size()}; }
  // The run that `node` is in, or would go in.
  std::span<const Node> RunFor(Node node) const;

  void* data_ = nullptr;
  // The size, the two flags and the tag. As bit fields they would not stay in a register.
  uint64_t shape_ = 0;
};

}  // namespace mutuals::graph
