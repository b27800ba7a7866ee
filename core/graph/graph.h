// A mutable social graph whose readers never wait for its writer, nor its writer for them.
//
// The writer applies changes to a pending version, then publishes that as a View. The invariants:
//
//  1. A view never changes. Rows are versioned (set_table.h), and the lists that they point to are
//     appended to or copied in small pieces, never overwritten (node_set.h). Degrees are the sizes
//     of those lists, so they are versioned too.
//  2. What a pending version replaces is freed only once every view older than that one has ended.
//  3. Likewise a node's number is reused only once no view has the node.
//
// So a slow reader costs memory, which retained_bytes() reports, and nothing else.
//
// Threading: one thread at a time calls a Graph. Views may be read and dropped on any thread, and
// must all end before the graph does.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/graph/node.h"
#include "core/graph/pending_version.h"
#include "core/graph/tables.h"
#include "core/graph/view.h"

namespace mutuals::graph {

class Graph {
 public:
  explicit Graph(Kind kind) : tables_(kind) {}
  ~Graph();

  // Applies `changes` in order and returns how many had an effect. No view sees them yet.
  //
  // Another thread may spare this one the lookups: `found` is then View::FindAll of each change's
  // source and target in turn, from a view of this graph that is still alive.
  size_t Apply(std::span<const Change> changes, std::span<const std::optional<Node>> found = {});

  // The same, but it calls `between_steps` each time it has replaced another few megabytes, even
  // within one change. If that publishes, and all views have ended, the memory is freed.
  size_t ApplyInSteps(std::span<const Change> changes, const std::function<void()>& between_steps);

  // Returns whether it differs from the one before.
  bool SetPolicy(const Policy& policy) { return labels_.SetPolicy(policy, *pending_); }
  // As they will be in the next view.
  const Labels& labels() const { return labels_; }

  // When the next changes count as made. A cooldown runs from then, and an earlier `until` is past.
  void SetTime(Time time) { time_ = time; }
  // Removes up to `limit` of the snoozes that have ended by `now`, and returns how many.
  size_t DropExpiredSnoozes(Time now, size_t limit);

  // Makes all that was applied visible at once.
  std::shared_ptr<const View> Publish();

  // Frees what no view needs any more. Publish does so too; an idle writer calls it now and then.
  void Reclaim();

  // About how much memory is held only for views that are not the latest.
  size_t retained_bytes() const { return retained_bytes_; }
  // The version of the oldest view that was still alive when memory was last reclaimed.
  uint64_t oldest_version() const {
    return published_.empty() ? 0 : published_.front().view.version();
  }

  // How many more ids there is room for. Past that Apply throws std::length_error.
  size_t spare_nodes() const { return kMaxNodes - tables_.ids.size(); }

 private:
  friend class Loader;

  // An id with its node if that is known, or else its hash, so that either can be prefetched.
  struct Key {
    std::string_view id;
    std::optional<Node> node;
    uint32_t hash;
    // kGroup or zero.
    uint32_t group;
  };

  struct Published {
    explicit Published(View published) : view(std::move(published)) {}

    const View view;
    std::atomic<bool> ended = false;
    // The pending version that came next, and the nodes that it left unused.
    std::unique_ptr<PendingVersion> successor;
    std::vector<Node> abandoned;
  };

  void Prefetch(std::span<const Key> keys) const;
  bool ApplyOne(const Change& change, const Key& source, const Key& target);
  bool Link(Relation relation, Node source, Node target);
  bool Unlink(Relation relation, Node source, Node target);
  bool Snooze(Node source, Node target, Time until);
  void StartCooldown(Node source, Node target);
  bool SetLabels(Node node, std::span<const Label> labels);
  bool SetVisibility(Node node, Visibility visibility);
  bool Delete(Node node);
  void MaybeEndStep();

  std::optional<Node> Find(const Key& key) const {
    if (key.node) return key.node;
    return tables_.ids.table()->Find(key.hash, [&](Node node) {
      return tables_.ids.Matches(node, key.id) && (In(node).tag() & kGroup) == key.group;
    });
  }
  Node Intern(const Key& key);
  void MarkInUse(Node node, uint32_t flags);
  bool Linked(Relation relation, Node source, Node target) const;
  void CountEdge(Node source, Node target, int delta);
  void AbandonUnusedNodes();

  NodeSet Read(Relation relation, Direction direction, Node node) const {
    return tables_.of(relation, direction).Read(node, pending_->version());
  }
  NodeSet Out(Node node) const { return Read(Relation::kEdge, Direction::kOutgoing, node); }
  NodeSet In(Node node) const { return Read(Relation::kEdge, Direction::kIncoming, node); }
  // What an editor weighs a set's size against. Nothing probes a group, so none gets a bitmap.
  Node BitmapRange(Relation relation) const {
    return relation == Relation::kMembership ? kMaxNodes : tables_.ids.limit();
  }
  NodeSet Members(Node group) const {
    return Read(Relation::kMembership, Direction::kIncoming, group);
  }
  void SetTag(Direction direction, Node node, uint32_t tag);

  Tables tables_;
  Counts counts_;
  Labels labels_;
  SnoozeSchedule snoozes_;
  Timeline timeline_;
  Time time_;
  std::unique_ptr<PendingVersion> pending_ = std::make_unique<PendingVersion>(0);
  uint64_t usability_version_ = 0;
  // Set during ApplyInSteps.
  const std::function<void()>* between_steps_ = nullptr;
  size_t step_start_bytes_ = 0;
  // Those that the pending version may have left with nothing that names them.
  std::vector<Node> maybe_unused_;
  // Oldest first. The last is the latest.
  std::deque<Published> published_;
  size_t retained_bytes_ = 0;
};

}  // namespace mutuals::graph
