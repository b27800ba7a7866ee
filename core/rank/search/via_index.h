// Finds the vias that lead to one candidate, from the candidate's side.
//
// It is exact because z is a mutual just when it is a via and follows the candidate. A candidate
// with a bitmap is probed for each via. Otherwise its followers are looked up in the scratch
// counters, where each via has its position plus one for as long as the index lives.
#pragma once

#include "core/rank/search/search.h"

namespace mutuals::rank {

// Counter must be able to hold the number of vias.
template <typename Counter>
class ViaIndex {
 public:
  explicit ViaIndex(const Search& search)
      : search_(search), indexes_(search.scratch.Counters<Counter>(search.view.node_limit())) {
    Counter index = 0;
    for (const Via& via : search.vias) indexes_[via.node] = ++index;
  }
  ViaIndex(const ViaIndex&) = delete;
  ViaIndex& operator=(const ViaIndex&) = delete;
  ~ViaIndex() {
    for (const Via& via : search_.vias) indexes_[via.node] = 0;
  }

  static uint64_t WorkFor(const Search& search, const graph::NodeSet& followers) {
    return kLookupWork + (Probes(search, followers) ? 2 * search.vias.size() : followers.size());
  }

  // Calls `visit` with the position plus one of each mutual, and any number of times with zero.
  // That spares the loop a branch that no predictor could learn.
  template <typename Visit>
  void ForEachMutual(const graph::NodeSet& followers, Visit&& visit) const {
    search_.meter.Spend(WorkFor(search_, followers));
    if (Probes(search_, followers)) {
      const graph::Bitmap members = followers.bitmap();
      size_t index = 0;
      for (const Via& via : search_.vias) visit(++index * members.Contains(via.node));
    } else {
      followers.ForEach([&](Node node) { visit(indexes_[node]); });
    }
  }

 private:
  static bool Probes(const Search& search, const graph::NodeSet& followers) {
    return 2 * search.vias.size() < followers.size() && followers.has_bitmap();
  }

  const Search& search_;
  Counter* const indexes_;
};

}  // namespace mutuals::rank
