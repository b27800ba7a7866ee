// Builds a Graph from whole lists, as a snapshot holds them. That is many times faster than
// applying the same edges one by one, because memory is written in order.
//
// Add every node, then set each list once, from both of its ends. A step returns false if its
// input cannot be part of a graph; the loader must then be dropped.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace mutuals::graph {

class Loader {
 public:
  // Every node will be below `node_limit`, which is at most kMaxNodes.
  Loader(Kind kind, Node node_limit);

  // Numbers must rise from one call of either to the next, and may have gaps.
  [[nodiscard]] bool AddNode(Node node, std::string_view id, Visibility visibility);
  [[nodiscard]] bool AddGroup(Node group, std::string_view id);

  // `members` must rise. Friendships are all outgoing.
  [[nodiscard]] bool SetList(Relation relation, Direction direction, Node owner,
                             std::span<const Node> members);

  // Once the node has been added, and once for each of its keys.
  [[nodiscard]] bool SetLabel(Node node, Label label);
  // Once for each snooze, at any point.
  [[nodiscard]] bool SetSnoozeTime(Pair pair, Time until);
  // Before the next two.
  void SetClock(Second clock, Second journal_floor);
  // Once the nodes that they name have been added.
  [[nodiscard]] bool SetActivity(Node node, const Activity& activity);
  [[nodiscard]] bool AddToJournal(const Journal::Entry& entry);
  // Quickest after the labels.
  void SetPolicy(const Policy& policy) { graph_->SetPolicy(policy); }

  // Null if the lists of the two directions disagree, or the snoozes and their times.
  std::unique_ptr<Graph> Finish() &&;

 private:
  enum class Use : uint8_t { kNone, kNode, kGroup };

  bool Add(Node node, std::string_view id, uint32_t flags);
  bool Is(Use use, Node node) const { return node < uses_.size() && uses_[node] == use; }
  bool IsSound(const EdgeHistory& history) const;
  void CountReturnedFollows();

  std::unique_ptr<Graph> graph_;
  std::vector<Use> uses_;
  // Each pair adds to this from one end and takes the same away from the other.
  uint64_t imbalance_ = 0;
  // Likewise each snooze from its list, and from its time.
  uint64_t snooze_imbalance_ = 0;
};

}  // namespace mutuals::graph
