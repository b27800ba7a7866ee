// All that one version of a graph knows of time. It takes no memory until something is dated.
//
// Threading: as for a VersionedArray.
#pragma once

#include "core/graph/activity.h"
#include "core/graph/journal.h"
#include "core/graph/versioned_array.h"

namespace mutuals::graph {

class Timeline {
 public:
  // Any number will do for `node`.
  const Activity& operator[](Node node) const { return activity_[node]; }
  void Prefetch(Node node) const { __builtin_prefetch(&activity_[node]); }
  // Whether nothing has ever been dated.
  bool empty() const { return activity_.empty() && clock_ == kNever; }
  // The graph's own "now": the time of the latest edge that it has ever had, or kNever.
  Second clock() const { return clock_; }
  const Journal& journal() const { return journal_; }

  // The rest is for the writer. Those that can have no effect return whether they had any.

  void AddEdge(Kind kind, Node source, Node target, Second time, PendingVersion& pending) {
    journal_.Append({source, target, time, {activity_[source].edges, activity_[target].edges}},
                    pending);
    for (const Node node : {source, target}) activity_.Edit(node, pending).edges.Add(time);
    Touch(source, time, pending);
    if (kind == Kind::kFriends) Touch(target, time, pending);
    clock_ = std::max(clock_, time);
  }

  bool Touch(Node node, Second time, PendingVersion& pending) {
    if (time <= activity_[node].last_active) return false;
    activity_.Edit(node, pending).last_active = time;
    return true;
  }

  bool Erase(Node node, PendingVersion& pending) {
    if (activity_[node] == Activity()) return false;
    if (!activity_[node].edges.empty()) journal_.Erase(node, pending);
    activity_.Edit(node, pending) = {};
    return true;
  }

  void Free() { activity_.Free(); }

 private:
  friend class Loader;

  VersionedArray<Activity> activity_;
  Journal journal_;
  Second clock_ = kNever;
};

}  // namespace mutuals::graph
