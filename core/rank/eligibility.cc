#include "core/rank/eligibility.h"

namespace mutuals::rank {
namespace {

using graph::Direction;
using graph::kNoValue;
using graph::Relation;

// Past this many, asking about the few leaders is quicker than striking out each.
constexpr size_t kMaxListed = 1024;
// Each value takes a scan of its column, so with more it is quicker to ask about every node.
constexpr size_t kMaxShortlistedValues = 16;

}  // namespace

MutualRule::MutualRule(const graph::View& view, std::optional<Node> viewer) {
  if (!IfPresent(viewer)) return;
  blocked_ = view.Links(*viewer, Relation::kBlock, Direction::kOutgoing);
  blocked_by_ = view.Links(*viewer, Relation::kBlock, Direction::kIncoming);
}

Eligibility::Eligibility(const graph::View& view, const Query& query)
    : view_(view), query_(query), mutual_rule_(view, query.viewer) {
  if (const std::optional<Node> viewer = IfPresent(query.viewer)) {
    connected_ = view.Out(*viewer);
    AddList(kDismissed, *viewer, Relation::kDismissal, Direction::kOutgoing);
    AddList(kSnoozed, *viewer, Relation::kSnooze, Direction::kOutgoing);
    AddList(kPending, *viewer, Relation::kPending, Direction::kOutgoing);
    if (view.kind() == graph::Kind::kFriends) {
      AddList(kPending, *viewer, Relation::kPending, Direction::kIncoming);
    }
  }
  listed_count_ += 1 + query.exclude.size() + query.seeds.size() + connected_.size() +
                   mutual_rule_.blocked_.size() + mutual_rule_.blocked_by_.size();
  for (const std::string& key : view.policy().must_match) {
    AddFilter({key, Filter::kSameAsViewer}, kPolicy);
  }
  for (const Filter& filter : query.filters) AddFilter(filter, kFilter);
  if (query.active_since) {
    active_since_ = std::max(graph::ToSecond(*query.active_since), graph::kNever + 1);
    unlisted_reasons_ |= kInactive;
  }
  if (query.similar_to) AddSimilarTo(*query.similar_to);
  if (query.candidates) {
    unlisted_reasons_ |= kNotACandidate;
    Offer(Shortlist(*query.candidates));
  }
}

void Eligibility::AddList(Reason reason, Node owner, Relation relation, Direction direction) {
  const graph::NodeSet nodes = view_.Links(owner, relation, direction);
  if (nodes.empty()) return;
  list_rules_.push_back({reason, nodes});
  const bool some_may_have_ended =
      reason == kSnoozed && query_.now >= view_.snooze_times().earliest();
  if (nodes.size() > kMaxListed || some_may_have_ended) {
    unlisted_reasons_ |= reason;
  } else {
    listed_count_ += nodes.size();
  }
}

void Eligibility::Offer(Shortlist shortlist) {
  if (!shortlist_ || shortlist.work() < shortlist_->work()) shortlist_ = std::move(shortlist);
}

void Eligibility::AddFilter(const Filter& filter, Reason reason) {
  const graph::LabelColumn* column = view_.labels().Find(filter.key);
  std::vector<graph::ValueId> values;
  if (column != nullptr && filter.condition == Filter::kSameAsViewer) {
    values.push_back((*column)[query_.viewer.value_or(kFirstAbsent)]);
  } else if (column != nullptr) {
    for (const std::string_view text : filter.values) values.push_back(column->Find(text));
  }
  std::erase(values, kNoValue);
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());

  const bool negated = filter.condition == Filter::kNoneOf;
  if (values.empty()) {
    if (!negated) reasons_of_all_ |= reason;
    return;
  }
  if (!negated && values.size() <= kMaxShortlistedValues) Offer(Shortlist(*column, values));
  label_rules_.push_back({reason, LabelCondition(*column, std::move(values), negated)});
  unlisted_reasons_ |= reason;
}

void Eligibility::AddSimilarTo(Node profile) {
  const bool present = profile < kFirstAbsent;
  const bool usable = !present || mutual_rule_.Allows(profile, view_.In(profile));
  if (!usable || Check(profile, {}, kPolicy) != 0) reasons_of_all_ |= kNotACandidate;
  if (!present) return;
  AddList(kNotACandidate, profile, Relation::kBlock, Direction::kOutgoing);
  AddList(kNotACandidate, profile, Relation::kBlock, Direction::kIncoming);
}

bool Eligibility::Names(const ListRule& rule, Node node) const {
  if (!rule.nodes.Contains(node)) return false;
  const graph::SnoozeTimes& times = view_.snooze_times();
  return rule.reason != kSnoozed || query_.now < times.earliest() ||
         query_.now < times.Until({*query_.viewer, node});
}

}  // namespace mutuals::rank
