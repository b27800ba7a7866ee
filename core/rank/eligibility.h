// Who may be suggested to a viewer, and who may count as its mutual. Every read asks these two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/graph/view.h"
#include "core/rank/keep_if.h"
#include "core/rank/label_condition.h"
#include "core/rank/query.h"
#include "core/rank/shortlist.h"

namespace mutuals::rank {

// Why a node may not be suggested. Each is one bit of a set.
enum Reason : uint32_t {
  kSelf = 1 << 0,
  // The viewer follows it or is its friend, or it is a seed.
  kConnected = 1 << 1,
  // In either direction.
  kBlocked = 1 << 2,
  kDismissed = 1 << 3,
  kNotSuggestible = 1 << 4,
  // By Query::exclude.
  kExcluded = 1 << 5,
  kSnoozed = 1 << 6,
  kPending = 1 << 7,
  kPolicy = 1 << 8,
  kFilter = 1 << 9,
  // By Query::active_since.
  kInactive = 1 << 10,
  // Query::candidates or Query::similar_to rules it out. Explain adds it if no origin offers it.
  kNotACandidate = 1 << 11,
  // Only Explain gives this one.
  kTooFewMutuals = 1 << 12,
};
using Reasons = uint32_t;

inline constexpr Reasons kAllReasons = ~Reasons{0};
// Those that a node's own row tells, and which so cost next to nothing to ask about.
inline constexpr Reasons kRowReasons = kNotSuggestible;
// Those that its labels and its activity tell, with no need of its row.
inline constexpr Reasons kAttributeReasons = kPolicy | kFilter | kInactive;

class MutualRule {
 public:
  // The graph need not have the viewer.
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
  // `query` must outlive it.
  Eligibility(const graph::View& view, const Query& query);

  // Those of the reasons in `asked` that apply to `node`, so zero if it may be suggested.
  // `incoming` is its row of followers. A caller leaves a reason out only if it has ruled that out
  // already. Inlining is what drops the other tests from the search's inner loops.
  [[gnu::always_inline]] Reasons Check(Node node, const graph::NodeSet& incoming,
                                       Reasons asked = kAllReasons) const {
    Reasons found = 0;
    const auto check = [&](Reason reason, auto&& applies) {
      if ((asked & reason) != 0 && applies()) found |= reason;
    };
    const auto among = [&](std::span<const Node> nodes) {
      return std::ranges::binary_search(nodes, node);
    };
    check(kSelf, [&] { return node == query_.viewer; });
    check(kConnected, [&] {
      return connected_.Contains(node) || (among(query_.seeds) && node != query_.viewer);
    });
    check(kBlocked, [&] { return mutual_rule_.HasBlockWith(node); });
    check(kNotSuggestible, [&] { return !graph::VisibilityOf(incoming).suggestible; });
    check(kExcluded, [&] { return among(query_.exclude); });
    check(kNotACandidate, [&] {
      return node == query_.similar_to || (query_.candidates && !among(*query_.candidates));
    });
    check(kInactive, [&] { return IsInactive(node); });
    if ((asked & kAttributeReasons) != 0) {
      for (const LabelRule& rule : label_rules_) {
        found |= rule.reason & asked & -Reasons{!rule.condition.Passes(node)};
      }
    }
    if ((asked & ~(kRowReasons | kAttributeReasons)) != 0) {
      for (const ListRule& rule : list_rules_)
        check(rule.reason, [&] { return Names(rule, node); });
    }
    return (asked & ~kRowReasons) == 0 ? found : found | (reasons_of_all_ & asked);
  }

  // Moves to the front the items whose `node` has none of kAttributeReasons. It is Check, for many.
  template <typename Item>
  std::span<Item> KeepIfAttributesAllow(std::span<Item> items) const {
    for (const LabelRule& rule : label_rules_) items = rule.condition.KeepPassing(items);
    if (active_since_ == graph::kNever) return items;
    return KeepIf(items, [&](const Item& item) { return !IsInactive(item.node); });
  }

  // Whether some reason applies to every node. Then nothing below need hold.
  bool allows_nobody() const { return reasons_of_all_ != 0; }

  // Most reasons apply to a short list of nodes. Striking those out is quicker than asking about
  // every candidate, and leaves only unlisted_reasons() and kRowReasons to ask about. A node may
  // come up more than once, and none is absent from the graph.
  template <typename Visit>
  void ForEachListed(Visit&& visit) const {
    for (const std::optional<Node> node : {query_.viewer, query_.similar_to}) {
      if (IfPresent(node)) visit(*node);
    }
    for (const std::span<const Node> nodes : {query_.exclude, query_.seeds}) {
      for (size_t i = 0; i < nodes.size() && nodes[i] < kFirstAbsent; ++i) visit(nodes[i]);
    }
    connected_.ForEach(visit);
    mutual_rule_.blocked_.ForEach(visit);
    mutual_rule_.blocked_by_.ForEach(visit);
    for (const ListRule& rule : list_rules_) {
      if ((unlisted_reasons_ & rule.reason) == 0) rule.nodes.ForEach(visit);
    }
  }
  size_t listed_count() const { return listed_count_; }
  // Usually none.
  Reasons unlisted_reasons() const { return unlisted_reasons_; }

  // The cheapest of those that the policy, the filters and Query::candidates give, if any does.
  const std::optional<Shortlist>& shortlist() const { return shortlist_; }

  const MutualRule& mutual_rule() const { return mutual_rule_; }

 private:
  struct ListRule {
    Reason reason;
    graph::NodeSet nodes;
  };
  struct LabelRule {
    Reason reason;
    LabelCondition condition;
  };

  void AddList(Reason reason, Node owner, graph::Relation relation, graph::Direction direction);
  void Offer(Shortlist shortlist);
  void AddFilter(const Filter& filter, Reason reason);
  void AddSimilarTo(Node profile);
  bool Names(const ListRule& rule, Node node) const;
  bool IsInactive(Node node) const {
    return active_since_ != graph::kNever && view_.timeline()[node].last_active < active_since_;
  }

  const graph::View& view_;
  const Query& query_;
  MutualRule mutual_rule_;
  graph::NodeSet connected_;
  absl::InlinedVector<ListRule, 4> list_rules_;
  std::vector<LabelRule> label_rules_;
  std::optional<Shortlist> shortlist_;
  graph::Second active_since_ = graph::kNever;
  Reasons reasons_of_all_ = 0;
  size_t listed_count_ = 0;
  Reasons unlisted_reasons_ = 0;
};

}  // namespace mutuals::rank
