// Who may be suggested to a viewer, and who may count as its mutual. Every read asks these two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/graph/view.h"
#include "core/rank/query.h"

namespace mutuals::rank {

// Why a node may not be suggested. Each is one bit of a set.
enum Reason : uint32_t {
  kSelf = 1 << 0,
  // The viewer follows it, or is its friend.
  kConnected = 1 << 1,
  // In either direction.
  kBlocked = 1 << 2,
  kDismissed = 1 << 3,
  kNotSuggestible = 1 << 4,
  // By Query::exclude.
  kExcluded = 1 << 5,
};
using Reasons = uint32_t;

inline constexpr Reasons kAllReasons = ~Reasons{0};
// Those that a node's own row tells, and which so cost next to nothing to ask about.
inline constexpr Reasons kRowReasons = kNotSuggestible;

class MutualRule {
 public:
  // Nothing stands for a viewer that the graph does not have.
  MutualRule(const graph::View& view, std::optional<Node> viewer);

  // `incoming` is View::In(node), which carries its visibility.
  bool Allows(Node node, const graph::NodeSet& incoming) const {
    return graph::VisibilityOf(incoming).usable_as_mutual && !HasBlockWith(node);
  }

  bool HasBlockWith(Node node) const {
    return (!blocked_.empty() && blocked_.Contains(node)) ||
           (!blocked_by_.empty() && blocked_by_.Contains(node));
  }

 private:
  friend class Eligibility;

  graph::NodeSet blocked_;
  graph::NodeSet blocked_by_;
};

class Eligibility {
 public:
  Eligibility(const graph::View& view, const Query& query);

  // Those of the reasons in `asked` that apply to `node`, so zero if it may be suggested.
  // `incoming` is View::In(node). A caller leaves a reason out only if it has ruled that out
  // already.
  Reasons Check(Node node, const graph::NodeSet& incoming, Reasons asked = kAllReasons) const {
    Reasons found = 0;
    const auto check = [&](Reason reason, auto&& applies) {
      if ((asked & reason) != 0 && applies()) found |= reason;
    };
    check(kSelf, [&] { return node == viewer_; });
    check(kConnected, [&] { return connected_.Contains(node); });
    check(kBlocked, [&] { return mutual_rule_.HasBlockWith(node); });
    check(kDismissed, [&] { return !dismissed_.empty() && dismissed_.Contains(node); });
    check(kNotSuggestible, [&] { return !graph::VisibilityOf(incoming).suggestible; });
    check(kExcluded, [&] { return std::ranges::binary_search(excluded_, node); });
    return found;
  }

  // Most reasons apply to a short list of nodes. Striking those out is quicker than asking about
  // every candidate, and leaves only unlisted_reasons() and kRowReasons to ask about. A node may
  // come up more than once.
  template <typename Visit>
  void ForEachListed(Visit&& visit) const {
    if (viewer_) visit(*viewer_);
    for (const Node node : excluded_) visit(node);
    connected_.ForEach(visit);
    mutual_rule_.blocked_.ForEach(visit);
    mutual_rule_.blocked_by_.ForEach(visit);
    if ((unlisted_reasons_ & kDismissed) == 0) dismissed_.ForEach(visit);
  }
  size_t listed_count() const { return listed_count_; }
  // Usually none.
  Reasons unlisted_reasons() const { return unlisted_reasons_; }

  // The most nodes that can have a reason other than kRowReasons.
  size_t most_ineligible() const { return listed_count_ + dismissed_.size(); }

  const MutualRule& mutual_rule() const { return mutual_rule_; }

 private:
  std::optional<Node> viewer_;
  std::span<const Node> excluded_;
  MutualRule mutual_rule_;
  graph::NodeSet connected_;
  graph::NodeSet dismissed_;
  size_t listed_count_;
  Reasons unlisted_reasons_ = 0;
};

}  // namespace mutuals::rank
