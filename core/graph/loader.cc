#include "core/graph/loader.h"

#include "core/graph/node_set_editor.h"

namespace mutuals::graph {
namespace {

uint64_t Fingerprint(Node source, Node target) {
  const uint64_t mixed = (uint64_t{source} << 32 | target) * 0x9E3779B97F4A7C15;
  return mixed ^ (mixed >> 32);
}

}  // namespace

Loader::Loader(Kind kind, Node node_limit)
    : graph_(std::make_unique<Graph>(kind)), uses_(node_limit) {
  graph_->tables_.ids.Reserve(node_limit);
}

bool Loader::AddNode(Node node, std::string_view id, Visibility visibility) {
  return Add(node, id, FlagsFor(visibility));
}

bool Loader::AddGroup(Node group, std::string_view id) { return Add(group, id, kInUse | kGroup); }

bool Loader::Add(Node node, std::string_view id, uint32_t flags) {
  Ids& ids = graph_->tables_.ids;
  const Graph::Key key = {id, std::nullopt, IdTable::Hash(id), flags & kGroup};
  if (node >= uses_.size() || node < ids.limit() || id.empty() || graph_->Find(key)) return false;
  ids.SkipTo(node);
  graph_->MarkInUse(ids.Add(id, key.hash), flags);
  uses_[node] = key.group != 0 ? Use::kGroup : Use::kNode;
  return true;
}

bool Loader::SetList(Relation relation, Direction direction, Node owner,
                     std::span<const Node> members) {
  Use owner_use = Use::kNode;
  Use member_use = relation == Relation::kMembership ? Use::kGroup : Use::kNode;
  if (direction == Direction::kIncoming) std::swap(owner_use, member_use);
  if (!Is(owner_use, owner) || !graph_->Read(relation, direction, owner).empty()) return false;

  const bool friendships = IsSymmetric(graph_->tables_.kind, relation);
  uint64_t outgoing_count = 0;
  for (size_t i = 0; i < members.size(); ++i) {
    const Node member = members[i];
    if (!Is(member_use, member) || member == owner || (i > 0 && member <= members[i - 1]))
      return false;
    const bool outgoing = friendships ? owner < member : direction == Direction::kOutgoing;
    imbalance_ += outgoing ? Fingerprint(owner, member) : -Fingerprint(member, owner);
    outgoing_count += outgoing;
    if (relation == Relation::kSnooze && outgoing) snooze_imbalance_ += Fingerprint(owner, member);
  }
  graph_->counts_.of(relation) += outgoing_count;
  graph_->counts_.groups += owner_use == Use::kGroup && !members.empty();
  EditSet(graph_->tables_.of(relation, direction), owner, graph_->BitmapRange(relation),
          *graph_->pending_, [&](NodeSetEditor set) { set.Assign(members); });
  return true;
}

bool Loader::SetLabel(Node node, Label label) {
  return Is(Use::kNode, node) && !label.key.empty() && !label.value.empty() &&
         graph_->labels_.Set(node, label, *graph_->pending_);
}

bool Loader::SetSnoozeTime(Pair pair, Time until) {
  snooze_imbalance_ -= Fingerprint(pair.first, pair.second);
  graph_->snoozes_.Set(pair, until, *graph_->pending_);
  return until != Time::min();
}

void Loader::SetClock(Second clock, Second journal_floor) {
  graph_->timeline_.clock_ = clock;
  graph_->timeline_.journal_ = Journal(journal_floor);
}

bool Loader::SetActivity(Node node, const Activity& activity) {
  if (!Is(Use::kNode, node) || !IsSound(activity.edges)) return false;
  graph_->timeline_.activity_.Edit(node, *graph_->pending_) = activity;
  return true;
}

bool Loader::AddToJournal(const Journal::Entry& entry) {
  graph_->timeline_.journal_.Append(entry, *graph_->pending_);
  return Is(Use::kNode, entry.source) && Is(Use::kNode, entry.target) && IsSound(entry.before[0]) &&
         IsSound(entry.before[1]);
}

bool Loader::IsSound(const EdgeHistory& history) const {
  const auto in_range = [](float count) { return count >= 0 && count <= kMaxNodes; };
  return history.first <= history.last && history.last <= graph_->timeline_.clock() &&
         std::ranges::all_of(history.counts, in_range);
}

std::unique_ptr<Graph> Loader::Finish() && {
  if (imbalance_ != 0 || snooze_imbalance_ != 0) return nullptr;
  for (Node node = 0; node < graph_->tables_.ids.limit(); ++node) {
    graph_->counts_.nodes += !graph_->Out(node).empty() || !graph_->In(node).empty();
  }
  if (graph_->tables_.kind == Kind::kFollows) CountReturnedFollows();
  return std::move(graph_);
}

void Loader::CountReturnedFollows() {
  std::vector<bool> followed(uses_.size());
  for (Node node = 0; node < graph_->tables_.ids.limit(); ++node) {
    const NodeSet out = graph_->Out(node);
    uint32_t returned = 0;
    out.ForEach([&](Node other) { followed[other] = true; });
    graph_->In(node).ForEach([&](Node other) { returned += followed[other]; });
    out.ForEach([&](Node other) { followed[other] = false; });
    graph_->SetTag(Direction::kOutgoing, node, returned);
  }
}

}  // namespace mutuals::graph
