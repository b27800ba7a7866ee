// Who may be a mutual for a viewer, and who may be suggested. Every read goes through these rules.
#pragma once

#include <algorithm>
#include <span>

#include "core/graph/view.h"
#include "core/rank/query.h"

namespace mutuals::rank {

class MutualRule {
 public:
  MutualRule(const graph::View& view, Node viewer)
      : blocked_(view.Links(viewer, graph::Relation::kBlock, graph::Direction::kOutgoing)),
        blocked_by_(view.Links(viewer, graph::Relation::kBlock, graph::Direction::kIncoming)) {}

  // `incoming` is View::In(node), which carries its visibility.
  bool Allows(Node node, const graph::NodeSet& incoming) const {
    return graph::VisibilityOf(incoming).usable_as_mutual && !HasBlockWith(node);
  }

  bool HasBlockWith(Node node) const {
    return (!blocked_.empty() && blocked_.Contains(node)) ||
           (!blocked_by_.empty() && blocked_by_.Contains(node));
  }

 private:
  graph::NodeSet blocked_;
  graph::NodeSet blocked_by_;
};

// The nodes that one query must not suggest. Those that are suggested to nobody are not listed
// here; a candidate's own row tells that.
class Exclusions {
 public:
  Exclusions(const graph::View& view, const Query& query)
      : viewer_(query.viewer), requested_(query.exclude) {
    if (!viewer_) return;
    using graph::Direction, graph::Relation;
    for (const graph::NodeSet& set :
         {view.Out(*viewer_), view.Links(*viewer_, Relation::kBlock, Direction::kOutgoing),
          view.Links(*viewer_, Relation::kBlock, Direction::kIncoming)}) {
      if (!set.empty()) sets_.push_back(set);
    }
    const graph::NodeSet dismissed =
        view.Links(*viewer_, Relation::kDismissal, Direction::kOutgoing);
    if (dismissed.size() > kMaxListedDismissals) {
      unlisted_ = dismissed;
    } else if (!dismissed.empty()) {
      sets_.push_back(dismissed);
    }
  }

  bool Contains(Node node) const {
    return node == viewer_ || IsUnlisted(node) || std::ranges::binary_search(requested_, node) ||
           std::ranges::any_of(sets_,
                               [&](const graph::NodeSet& set) { return set.Contains(node); });
  }

  // A node may count, and come up, more than once.
  size_t size() const {
    size_t count = requested_.size() + viewer_.has_value() + unlisted_.size();
    for (const graph::NodeSet& set : sets_) count += set.size();
    return count;
  }

  template <typename Visit>
  void ForEach(Visit&& visit) const {
    ForEachListed(visit);
    unlisted_.ForEach(visit);
  }

  // A tally strikes out the listed nodes one by one. A long list of dismissals is left unlisted,
  // because asking it about the few leaders is quicker.
  size_t listed_size() const { return size() - unlisted_.size(); }
  bool has_unlisted() const { return !unlisted_.empty(); }
  bool IsUnlisted(Node node) const { return has_unlisted() && unlisted_.Contains(node); }

  template <typename Visit>
  void ForEachListed(Visit&& visit) const {
    if (viewer_) visit(*viewer_);
    for (const Node node : requested_) visit(node);
    for (const graph::NodeSet& set : sets_) set.ForEach(visit);
  }

 private:
  static constexpr size_t kMaxListedDismissals = 1024;

  graph::NodeSet unlisted_;
  std::optional<Node> viewer_;
  std::span<const Node> requested_;
  absl::InlinedVector<graph::NodeSet, 4> sets_;
};

}  // namespace mutuals::rank
