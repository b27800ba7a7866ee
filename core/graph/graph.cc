#include "core/graph/graph.h"

#include <algorithm>
#include <array>

#include <absl/cleanup/cleanup.h>

#include "core/graph/node_set_editor.h"

namespace mutuals::graph {
namespace {

// A change misses the cache several times in a row. Taking this many changes through each step
// together lets their misses overlap.
constexpr size_t kPrefetchBatch = 32;
constexpr size_t kStepBytes = 4 << 20;

bool IsQuickerToSearch(const NodeSet& a, const NodeSet& b) {
  return a.has_bitmap() || (!b.has_bitmap() && a.size() <= b.size());
}

}  // namespace

Graph::~Graph() {
  // That frees the lists of nodes by label.
  SetPolicy({});
  timeline_.Free();
  for (SetTable& table : tables_.sets) {
    for (Node node = 0; node < tables_.ids.limit(); ++node) {
      PendingVersion discarded(pending_->version());
      NodeSet set = table.Read(node, pending_->version());
      NodeSetEditor(set, NodeSet(), 0, discarded).Clear();
    }
  }
}

size_t Graph::Apply(std::span<const Change> changes, std::span<const std::optional<Node>> found) {
  size_t changed = 0;
  std::array<Key, 2 * kPrefetchBatch> keys;
  for (size_t start = 0; start < changes.size(); start += kPrefetchBatch) {
    const auto batch = changes.subspan(start, std::min(kPrefetchBatch, changes.size() - start));
    for (size_t i = 0; i < 2 * batch.size(); ++i) {
      Key& key = keys[i];
      const Change& change = batch[i / 2];
      key.id = i % 2 == 0 ? change.source : change.target;
      const bool is_group = i % 2 == 0 ? change.action == Change::Action::kDeleteGroup
                                       : change.relation == Relation::kMembership;
      key.group = is_group ? kGroup : 0U;
      key.node = found.empty() || is_group ? std::nullopt : found[2 * start + i];
      if (key.node) continue;
      key.hash = IdTable::Hash(key.id);
      tables_.ids.table()->Prefetch(key.hash);
    }
    Prefetch(std::span(keys).first(2 * batch.size()));
    for (size_t i = 0; i < batch.size(); ++i) {
      changed += ApplyOne(batch[i], keys[2 * i], keys[2 * i + 1]);
      MaybeEndStep();
    }
  }
  return changed;
}

size_t Graph::ApplyInSteps(std::span<const Change> changes,
                           const std::function<void()>& between_steps) {
  between_steps_ = &between_steps;
  const absl::Cleanup end = [this] { between_steps_ = nullptr; };
  return Apply(changes);
}

void Graph::MaybeEndStep() {
  if (between_steps_ == nullptr || pending_->bytes() < step_start_bytes_ + kStepBytes) return;
  step_start_bytes_ = pending_->bytes();
  (*between_steps_)();
}

void Graph::Prefetch(std::span<const Key> keys) const {
  std::array<std::optional<Node>, 2 * kPrefetchBatch> nodes;
  for (size_t i = 0; i < keys.size(); ++i) {
    nodes[i] = keys[i].node ? keys[i].node : tables_.ids.table()->Guess(keys[i].hash);
    if (!nodes[i]) continue;
    if (!keys[i].node) tables_.ids.Prefetch(*nodes[i]);
    tables_.of(Relation::kEdge, Direction::kOutgoing).Prefetch(*nodes[i]);
    tables_.of(Relation::kEdge, Direction::kIncoming).Prefetch(*nodes[i]);
    if (!timeline_.empty()) timeline_.Prefetch(*nodes[i]);
  }
  std::array<NodeSet, 2 * kPrefetchBatch> sets;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (nodes[i]) sets[i] = i % 2 == 0 ? Out(*nodes[i]) : In(*nodes[i]);
    sets[i].Prefetch();
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    if (nodes[i ^ 1])
      sets[i].PrefetchPlaceOf(*nodes[i ^ 1], IsQuickerToSearch(sets[i], sets[i ^ 1]));
  }
}

bool Graph::ApplyOne(const Change& change, const Key& source, const Key& target) {
  switch (change.action) {
    case Change::Action::kLink: {
      const Node from = Intern(source);
      const Node to = Intern(target);
      if (change.relation == Relation::kSnooze) return Snooze(from, to, change.until);
      if (!Link(change.relation, from, to)) return false;
      if (change.relation == Relation::kEdge && ToSecond(change.time) != kNever) {
        timeline_.AddEdge(tables_.kind, from, to, ToSecond(change.time), *pending_);
      }
      return true;
    }
    case Change::Action::kUnlink:
    case Change::Action::kRetractEdge: {
      const auto from = Find(source);
      const auto to = Find(target);
      if (!from || !to || !Unlink(change.relation, *from, *to)) return false;
      if (change.action == Change::Action::kUnlink && change.relation == Relation::kEdge) {
        StartCooldown(*from, *to);
      }
      return true;
    }
    case Change::Action::kSetLabels:
      return SetLabels(Intern(source), change.labels);
    case Change::Action::kSetVisibility: {
      const Node node = Intern(source);
      const Visibility old = SettingsOf(In(node));
      return SetVisibility(node, {change.suggestible.value_or(old.suggestible),
                                  change.usable_as_mutual.value_or(old.usable_as_mutual),
                                  change.withdrawn.value_or(old.withdrawn)});
    }
    case Change::Action::kTouch:
      return ToSecond(change.time) != kNever &&
             timeline_.Touch(Intern(source), ToSecond(change.time), *pending_);
    case Change::Action::kDeleteNode:
    case Change::Action::kDeleteGroup: {
      const auto node = Find(source);
      return node && (In(*node).tag() & kInUse) != 0 && Delete(*node);
    }
  }
  return false;
}

bool Graph::Link(Relation relation, Node source, Node target) {
  if (Linked(relation, source, target)) return false;
  if (relation == Relation::kEdge) CountEdge(source, target, +1);
  if (relation == Relation::kMembership) counts_.groups += Members(target).empty();
  EditSet(tables_.of(relation, Direction::kOutgoing), source, BitmapRange(relation), *pending_,
          [&](NodeSetEditor set) { set.Insert(target); });
  EditSet(tables_.of(relation, Direction::kIncoming), target, BitmapRange(relation), *pending_,
          [&](NodeSetEditor set) { set.Insert(source); });
  ++counts_.of(relation);
  return true;
}

bool Graph::Unlink(Relation relation, Node source, Node target) {
  if (!Linked(relation, source, target)) return false;
  EditSet(tables_.of(relation, Direction::kOutgoing), source, BitmapRange(relation), *pending_,
          [&](NodeSetEditor set) { set.Erase(target); });
  EditSet(tables_.of(relation, Direction::kIncoming), target, BitmapRange(relation), *pending_,
          [&](NodeSetEditor set) { set.Erase(source); });
  if (relation == Relation::kEdge) CountEdge(source, target, -1);
  if (relation == Relation::kMembership) counts_.groups -= Members(target).empty();
  if (relation == Relation::kSnooze) snoozes_.Set({source, target}, Time::min(), *pending_);
  --counts_.of(relation);
  for (const Node node : {source, target}) {
    if (In(node).empty()) maybe_unused_.push_back(node);
  }
  return true;
}

bool Graph::Snooze(Node source, Node target, Time until) {
  if (until <= time_) {
    maybe_unused_.insert(maybe_unused_.end(), {source, target});
    return Unlink(Relation::kSnooze, source, target);
  }
  if (until == snoozes_.times().Until({source, target})) return false;
  Link(Relation::kSnooze, source, target);
  snoozes_.Set({source, target}, until, *pending_);
  return true;
}

void Graph::StartCooldown(Node source, Node target) {
  const Duration cooldown = labels_.policy().removal_cooldown;
  if (cooldown == Duration::zero()) return;
  const auto extend = [&](Node from, Node to) {
    Snooze(from, to, std::max(time_ + cooldown, snoozes_.times().Until({from, to})));
  };
  extend(source, target);
  if (tables_.kind == Kind::kFriends) extend(target, source);
}

size_t Graph::DropExpiredSnoozes(Time now, size_t limit) {
  size_t dropped = 0;
  for (; dropped < limit; ++dropped) {
    const std::optional<Pair> pair = snoozes_.Expired(now);
    if (!pair) break;
    Unlink(Relation::kSnooze, pair->first, pair->second);
  }
  return dropped;
}

bool Graph::SetLabels(Node node, std::span<const Label> labels) {
  maybe_unused_.push_back(node);
  bool changed = false;
  for (const Label label : labels) changed |= labels_.Set(node, label, *pending_);
  return changed;
}

bool Graph::SetVisibility(Node node, Visibility visibility) {
  maybe_unused_.push_back(node);
  if (visibility == SettingsOf(In(node))) return false;
  const uint32_t flags = FlagsFor(visibility);
  if (((flags ^ In(node).tag()) & kNotUsableAsMutual) != 0)
    usability_version_ = pending_->version();
  SetTag(Direction::kIncoming, node, flags);
  return true;
}

bool Graph::Delete(Node node) {
  bool changed = SetVisibility(node, Visibility());
  changed |= labels_.Clear(node, *pending_);
  changed |= timeline_.Erase(node, *pending_);
  std::vector<Node> others;
  for (const Relation relation : kRelations) {
    for (const Direction direction : {Direction::kOutgoing, Direction::kIncoming}) {
      others.clear();
      Read(relation, direction, node).ForEach([&](Node other) { others.push_back(other); });
      for (const Node other : others) {
        changed |= direction == Direction::kOutgoing ? Unlink(relation, node, other)
                                                     : Unlink(relation, other, node);
        MaybeEndStep();
      }
    }
  }
  return changed;
}

Node Graph::Intern(const Key& key) {
  const auto found = Find(key);
  // A node that was abandoned but is still in some view keeps its id, and so comes back as itself.
  if (found && (In(*found).tag() & kInUse) != 0) return *found;
  const Node node = found ? *found : tables_.ids.Add(key.id, key.hash);
  MarkInUse(node, kInUse | key.group);
  return node;
}

void Graph::MarkInUse(Node node, uint32_t flags) {
  for (SetTable& table : tables_.sets) table.GrowTo(node + 1);
  SetTag(Direction::kIncoming, node, flags);
}

bool Graph::Linked(Relation relation, Node source, Node target) const {
  const NodeSet targets = Read(relation, Direction::kOutgoing, source);
  const NodeSet sources = Read(relation, Direction::kIncoming, target);
  return IsQuickerToSearch(targets, sources) ? targets.Contains(target) : sources.Contains(source);
}

// Called while the edge is absent: before it is added, or after it is removed.
void Graph::CountEdge(Node source, Node target, int delta) {
  const bool returned = tables_.kind == Kind::kFollows && Linked(Relation::kEdge, target, source);
  for (const Node node : {source, target}) {
    if (returned) SetTag(Direction::kOutgoing, node, Out(node).tag() + delta);
    if (Out(node).empty() && In(node).empty()) counts_.nodes += delta;
  }
}

void Graph::SetTag(Direction direction, Node node, uint32_t tag) {
  tables_.of(Relation::kEdge, direction)
      .Write(node, *pending_,
             [&](NodeSet& set, const NodeSet& /*published*/) { set.set_tag(tag); });
}

void Graph::AbandonUnusedNodes() {
  for (const Node node : std::exchange(maybe_unused_, {})) {
    const uint32_t group = In(node).tag() & kGroup;
    if (In(node).tag() != (kInUse | group)) continue;
    const auto has_links = [&](Relation relation) {
      return counts_.of(relation) > 0 && !(Read(relation, Direction::kOutgoing, node).empty() &&
                                           Read(relation, Direction::kIncoming, node).empty());
    };
    if (std::ranges::any_of(kRelations, has_links) || labels_.AnyOn(node)) continue;
    if (timeline_[node] != Activity()) continue;
    SetTag(Direction::kIncoming, node, group);
    if (published_.empty()) {
      tables_.ids.Remove(node);
    } else {
      published_.back().abandoned.push_back(node);
    }
  }
}

std::shared_ptr<const View> Graph::Publish() {
  AbandonUnusedNodes();
  const uint64_t version = pending_->version();
  const std::vector<Node> changed = tables_.of(Relation::kEdge, Direction::kIncoming).TakeChanged();
  for (SetTable& table : tables_.sets) table.TakeChanged();

  const Node limit = tables_.ids.limit();
  Popularity popularity = published_.empty()
                              ? Popularity::Scan(tables_, version, limit)
                              : published_.back().view.popularity().Next(changed, limit, *pending_);
  auto finished = std::exchange(pending_, std::make_unique<PendingVersion>(version + 1));
  step_start_bytes_ = 0;
  if (!published_.empty()) {
    finished->Charge(sizeof(Published));
    retained_bytes_ += finished->bytes();
    published_.back().successor = std::move(finished);
  }
  Published& latest =
      published_.emplace_back(View(tables_, version, usability_version_, counts_,
                                   std::move(popularity), labels_, snoozes_.times(), timeline_));
  Reclaim();
  return {&latest.view,
          [&latest](const View*) { latest.ended.store(true, std::memory_order_release); }};
}

void Graph::Reclaim() {
  const SetTable& flags = tables_.of(Relation::kEdge, Direction::kIncoming);
  while (published_.size() > 1 && published_.front().ended.load(std::memory_order_acquire)) {
    const Published& oldest = published_.front();
    for (const Node node : oldest.abandoned) {
      const bool came_back =
          flags.ReadStamped(node, pending_->version()).version != oldest.successor->version();
      if (!came_back) tables_.ids.Remove(node);
    }
    retained_bytes_ -= oldest.successor->bytes();
    published_.pop_front();
  }
}

}  // namespace mutuals::graph
