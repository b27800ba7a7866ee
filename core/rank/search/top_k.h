// The best few suggestions offered so far: higher score, then more followers, then smaller id.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "core/graph/view.h"
#include "core/rank/query.h"

namespace mutuals::rank {

struct RanksBefore {
  bool operator()(const Suggestion& a, const Suggestion& b) const {
    if (a.score != b.score) return a.score > b.score;
    return graph::WinsTie(a, b, [&] { return view->Id(a.node) < view->Id(b.node); });
  }

  const graph::View* view;
};

class TopK {
 public:
  TopK(const graph::View& view, size_t limit) : better_{&view}, limit_(limit) {
    heap_.reserve(std::min<size_t>(limit, view.node_limit()));
  }

  // The score that an offer must at least equal. Zero while there is room.
  double threshold() const { return worst_.score; }

  bool Wants(const Suggestion& offer) const { return better_(offer, worst_); }
  void Offer(const Suggestion& offer) {
    if (Wants(offer)) Insert(offer);
  }

  // Best first.
  std::vector<Suggestion> Take() && {
    std::ranges::sort(heap_, better_);
    return std::move(heap_);
  }

 private:
  void Insert(const Suggestion& offer) {
    if (heap_.size() < limit_) {
      heap_.push_back(offer);
      if (heap_.size() < limit_) return;
      std::ranges::make_heap(heap_, better_);
    } else {
      ReplaceWorst(offer);
    }
    worst_ = heap_.front();
  }

  // Half the work of std::pop_heap followed by std::push_heap.
  void ReplaceWorst(const Suggestion& offer) {
    size_t hole = 0;
    for (size_t child = 1; child < limit_; child = 2 * hole + 1) {
      child += child + 1 < limit_ && better_(heap_[child], heap_[child + 1]);
      if (!better_(offer, heap_[child])) break;
      heap_[hole] = heap_[child];
      hole = child;
    }
    heap_[hole] = offer;
  }

  RanksBefore better_;
  size_t limit_;
  // Once full, a heap with the worst on top.
  std::vector<Suggestion> heap_;
  // Until then it loses to every candidate, as each has a follower.
  Suggestion worst_{};
};

}  // namespace mutuals::rank
