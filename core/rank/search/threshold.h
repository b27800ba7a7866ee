// The k-th highest of the keys seen so far, which is the threshold that later candidates must meet.
//
// It keeps no nodes and compares no ids. That lets a short page do without branches, whose
// mispredictions would cost a small query more than counting its paths does.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <vector>

namespace mutuals::rank {

template <typename Key>
class Threshold {
 public:
  explicit Threshold(size_t k) : k_(k), heap_(k > kShortPage ? k : 0) {}

  // Zero until there have been k keys.
  Key value() const { return heap_.empty() ? sorted_[k_ - 1] : heap_.front(); }

  void Add(Key key) {
    if (heap_.empty()) {
      for (Key& kept : std::span(sorted_).first(k_)) {
        const Key swap = (kept ^ key) & -static_cast<Key>(key > kept);
        kept ^= swap;
        key ^= swap;
      }
    } else if (key > heap_.front()) {
      std::ranges::pop_heap(heap_, std::greater());
      heap_.back() = key;
      std::ranges::push_heap(heap_, std::greater());
    }
  }

 private:
  static constexpr size_t kShortPage = 24;

  size_t k_;
  // One or the other is used. Highest first, and lowest on top.
  std::array<Key, kShortPage> sorted_{};
  std::vector<Key> heap_;
};

}  // namespace mutuals::rank
