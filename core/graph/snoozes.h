// When each snooze ends. Which pairs are snoozed is a relation like any other.
#pragma once

#include <absl/container/btree_set.h>

#include <optional>
#include <utility>

#include "core/graph/node.h"
#include "core/graph/persistent_map.h"

namespace mutuals::graph {

// The source and the target.
using Pair = std::pair<Node, Node>;

// As of one version. Threading: as for a PersistentMap.
class SnoozeTimes {
 public:
  // Time::min() if the pair is not snoozed.
  Time Until(Pair pair) const {
    const Time* until = times_.Find(pair);
    return until == nullptr ? Time::min() : *until;
  }
  // Before this, every snooze holds.
  Time earliest() const { return earliest_; }

 private:
  friend class SnoozeSchedule;

  PersistentMap<Pair, Time> times_;
  Time earliest_ = Time::max();
};

// The writer's times, which it also keeps in order.
class SnoozeSchedule {
 public:
  const SnoozeTimes& times() const { return current_; }

  // A snooze that has ended by `now`, if there is one.
  std::optional<Pair> Expired(Time now) const {
    return now < current_.earliest_ ? std::nullopt : std::optional(order_.begin()->second);
  }

  // Time::min() forgets the pair.
  void Set(Pair pair, Time until, PendingVersion& pending) {
    const bool known = order_.erase({current_.Until(pair), pair}) > 0;
    if (until != Time::min()) {
      current_.times_.Edit(pair, pending) = until;
      order_.emplace(until, pair);
    } else if (known) {
      current_.times_.Erase(pair, pending);
    }
    current_.earliest_ = order_.empty() ? Time::max() : order_.begin()->first;
  }

 private:
  SnoozeTimes current_;
  absl::btree_set<std::pair<Time, Pair>> order_;
};

}  // namespace mutuals::graph
