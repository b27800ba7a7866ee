// The graph as of one version. It never changes, whatever is written meanwhile, and reading it
// takes no lock. Holding one keeps alive the memory that later writes replace.
//
// Threading: any number of threads may read a view. It must not outlive its Graph.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/labels.h"
#include "core/graph/popularity.h"
#include "core/graph/snoozes.h"
#include "core/graph/tables.h"
#include "core/graph/timeline.h"

namespace mutuals::graph {

struct Counts {
  // Those with an edge.
  uint64_t nodes = 0;
  // Those with a member.
  uint64_t groups = 0;
  // By Relation. A friendship counts once.
  std::array<uint64_t, std::size(kRelations)> links{};

  uint64_t of(Relation relation) const { return links[static_cast<size_t>(relation)]; }
  uint64_t& of(Relation relation) { return links[static_cast<size_t>(relation)]; }
};

class View {
 public:
  // One table of a view, small enough for a loop to keep in registers.
  using Rows = SetTable::Reader;

  View(const Tables& tables, uint64_t version, uint64_t usability_version, const Counts& counts,
       Popularity popularity, Labels labels, SnoozeTimes snooze_times, Timeline timeline)
      : tables_(tables),
        outgoing_(tables.of(Relation::kEdge, Direction::kOutgoing).At(version)),
        incoming_(tables.of(Relation::kEdge, Direction::kIncoming).At(version)),
        version_(version),
        usability_version_(usability_version),
        node_limit_(tables.ids.limit()),
        counts_(counts),
        id_table_(tables.ids.table()),
        popularity_(std::move(popularity)),
        labels_(std::move(labels)),
        snooze_times_(std::move(snooze_times)),
        timeline_(std::move(timeline)) {}

  Kind kind() const { return tables_.kind; }
  uint64_t version() const { return version_; }
  const Counts& counts() const { return counts_; }
  // Above every node and group in use.
  Node node_limit() const { return node_limit_; }

  // Nothing for an id that has no link of any relation, label, visibility setting or activity.
  std::optional<Node> Find(std::string_view id) const {
    return Find(id, IdTable::Hash(id), kInUse);
  }
  // The same for many ids, several times faster.
  void FindAll(std::span<const std::string_view> ids, std::span<std::optional<Node>> nodes) const;

  // Nothing for a group with no member.
  std::optional<Node> FindGroup(std::string_view id) const {
    return Find(id, IdTable::Hash(id), kInUse | kGroup);
  }

  // Whether a number stands for a node, and whether for a group.
  bool InUse(Node node) const { return UseOf(node) == kInUse; }
  bool IsGroup(Node node) const { return UseOf(node) == (kInUse | kGroup); }
  // `node` must stand for either.
  std::string_view Id(Node node) const { return tables_.ids[node]; }

  // Whom `node` follows, and who follows it. In a friends graph both are its friends.
  NodeSet Out(Node node) const { return outgoing_[node]; }
  NodeSet In(Node node) const { return incoming_[node]; }
  Rows outgoing_rows() const { return outgoing_; }
  Rows incoming_rows() const { return incoming_; }

  NodeSet Links(Node node, Relation relation, Direction direction) const {
    if (counts_.of(relation) == 0) return {};
    return tables_.of(relation, direction).Read(node, version_);
  }

  NodeSet GroupsOf(Node node) const {
    return Links(node, Relation::kMembership, Direction::kOutgoing);
  }
  NodeSet MembersOf(Node group) const {
    return Links(group, Relation::kMembership, Direction::kIncoming);
  }

  // The version that last changed those links, and the one that last changed who is usable as a
  // mutual.
  uint64_t LinksVersion(Node node, Relation relation, Direction direction) const {
    return tables_.of(relation, direction).ReadStamped(node, version_).version;
  }
  uint64_t usability_version() const { return usability_version_; }

  // Distinct neighbours in either direction.
  uint32_t Degree(Node node) const {
    const NodeSet out = Out(node);
    return kind() == Kind::kFriends ? out.size() : out.size() + In(node).size() - out.tag();
  }
  bool Known(Node node) const { return Degree(node) > 0; }

  const Popularity& popularity() const { return popularity_; }
  const Labels& labels() const { return labels_; }
  const Policy& policy() const { return labels_.policy(); }
  // A view has each snooze until the writer drops it, which may be after it has ended.
  const SnoozeTimes& snooze_times() const { return snooze_times_; }

  const Timeline& timeline() const { return timeline_; }
  // The journal's entries whose edges are still there, the last of each pair.
  std::vector<Journal::Entry> DatedEdges() const;

  void PrefetchOut(Node node) const { outgoing_.Prefetch(node); }
  void PrefetchIn(Node node) const { incoming_.Prefetch(node); }
  void PrefetchId(Node node) const { tables_.ids.Prefetch(node); }

 private:
  uint32_t UseOf(Node node) const { return In(node).tag() & (kInUse | kGroup); }

  std::optional<Node> Find(std::string_view id, uint32_t hash, uint32_t use) const {
    return id_table_->Find(hash, [&](Node node) {
      return node < node_limit_ && UseOf(node) == use && tables_.ids.Matches(node, id);
    });
  }

  const Tables& tables_;
  const Rows outgoing_;
  const Rows incoming_;
  const uint64_t version_;
  const uint64_t usability_version_;
  const Node node_limit_;
  const Counts counts_;
  const std::shared_ptr<const IdTable> id_table_;
  const Popularity popularity_;
  const Labels labels_;
  const SnoozeTimes snooze_times_;
  const Timeline timeline_;
};

}  // namespace mutuals::graph
