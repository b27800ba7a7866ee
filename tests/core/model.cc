#include "tests/core/model.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

namespace mutuals::test {

using graph::Change;
using graph::Direction;
using graph::Relation;
using rank::Scorer;

std::ostream& operator<<(std::ostream& out, const Answer& answer) {
  return out << answer.id << ':' << answer.score << '/' << answer.mutual_count;
}

size_t Model::Apply(const std::vector<Change>& changes) {
  return std::ranges::count_if(changes, [this](const Change& change) { return ApplyOne(change); });
}

bool Model::ApplyOne(const Change& change) {
  const std::string source(change.source);
  const std::string target(change.target);
  if (change.action == Change::Action::kLink) {
    if (change.relation == Relation::kEdge)
      return AddEdge(source, target, graph::ToSecond(change.time));
    return change.relation == Relation::kSnooze ? Snooze(source, target, change.until)
                                                : SetLink(change.relation, source, target, true);
  }
  if (change.action == Change::Action::kUnlink) {
    if (!SetLink(change.relation, source, target, false)) return false;
    if (change.relation != Relation::kEdge || policy_.removal_cooldown.count() == 0) return true;
    const graph::Time end = time_ + policy_.removal_cooldown;
    Snooze(source, target, std::max(end, SnoozedUntil(source, target)));
    if (kind_ == graph::Kind::kFriends) {
      Snooze(target, source, std::max(end, SnoozedUntil(target, source)));
    }
    return true;
  }
  if (change.action == Change::Action::kRetractEdge) {
    return SetLink(Relation::kEdge, source, target, false);
  }
  if (change.action == Change::Action::kSetLabels) return SetLabels(source, change.labels);
  if (change.action == Change::Action::kTouch) return Touch(source, graph::ToSecond(change.time));
  if (change.action == Change::Action::kDeleteNode) return DeleteNode(source);
  if (change.action == Change::Action::kDeleteGroup) return DeleteGroup(source);
  const graph::Visibility before = SettingsOf(source);
  const graph::Visibility after = {change.suggestible.value_or(before.suggestible),
                                   change.usable_as_mutual.value_or(before.usable_as_mutual),
                                   change.withdrawn.value_or(before.withdrawn)};
  visibility_.erase(source);
  if (after != graph::Visibility()) visibility_[source] = after;
  return after != before;
}

bool Model::AddEdge(const std::string& from, const std::string& to, graph::Second time) {
  if (!SetLink(Relation::kEdge, from, to, true)) return false;
  if (time == graph::kNever) return true;
  dates_[from].edges.push_back(time);
  dates_[to].edges.push_back(time);
  Touch(from, time);
  if (kind_ == graph::Kind::kFriends) Touch(to, time);
  clock_ = std::max(clock_, time);
  return true;
}

bool Model::Touch(const std::string& id, graph::Second time) {
  if (time <= DatesOf(id).last_active) return false;
  dates_[id].last_active = time;
  return true;
}

bool Model::DeleteNode(const std::string& id) {
  bool changed = labels_.erase(id) + visibility_.erase(id) + dates_.erase(id) > 0;
  for (const Relation relation : graph::kRelations) {
    for (const std::string& to : Ids(Links(id, relation, Direction::kOutgoing))) {
      changed |= SetLink(relation, id, to, false);
    }
    if (relation == Relation::kMembership) continue;
    for (const std::string& from : Ids(Links(id, relation, Direction::kIncoming))) {
      changed |= SetLink(relation, from, id, false);
    }
  }
  return changed;
}

bool Model::DeleteGroup(const std::string& group) {
  const Ids members = MembersOf(group);
  for (const std::string& member : members) SetLink(Relation::kMembership, member, group, false);
  return !members.empty();
}

bool Model::SetLink(Relation relation, const std::string& from, const std::string& to,
                    bool present) {
  if (Links(from, relation, Direction::kOutgoing).contains(to) == present) return false;
  const auto set = [&](int direction, const std::string& owner, const std::string& member) {
    Lists& lists = links_[static_cast<int>(relation)][direction];
    if (present) lists[owner].insert(member);
    if (!present && lists[owner].erase(member) > 0 && lists[owner].empty()) lists.erase(owner);
  };
  if (relation == Relation::kSnooze && !present) snoozed_until_.erase({from, to});
  set(0, from, to);
  set(1, to, from);
  if (graph::IsSymmetric(kind_, relation)) {
    set(0, to, from);
    set(1, from, to);
  }
  return true;
}

bool Model::Snooze(const std::string& from, const std::string& to, graph::Time until) {
  if (until <= time_) return SetLink(Relation::kSnooze, from, to, false);
  const bool changed = until != SnoozedUntil(from, to);
  SetLink(Relation::kSnooze, from, to, true);
  snoozed_until_[{from, to}] = until;
  return changed;
}

size_t Model::DropExpiredSnoozes(graph::Time now) {
  size_t dropped = 0;
  for (const auto& [pair, until] : std::map(snoozed_until_)) {
    if (until <= now) dropped += SetLink(Relation::kSnooze, pair.first, pair.second, false);
  }
  return dropped;
}

graph::Time Model::SnoozedUntil(const std::string& from, const std::string& to) const {
  const auto found = snoozed_until_.find({from, to});
  return found == snoozed_until_.end() ? graph::Time::min() : found->second;
}

bool Model::SetLabels(const std::string& id, std::span<const graph::Label> labels) {
  const auto before = LabelsOf(id);
  for (const auto& [key, value] : labels) labels_[id][std::string(key)] = value;
  std::erase_if(labels_[id], [](const auto& label) { return label.second.empty(); });
  if (labels_[id].empty()) labels_.erase(id);
  return LabelsOf(id) != before;
}

const std::map<std::string, std::string>& Model::LabelsOf(const std::string& id) const {
  static const std::map<std::string, std::string> kNone;
  const auto found = labels_.find(id);
  return found == labels_.end() ? kNone : found->second;
}

const Ids& Model::Links(const std::string& id, Relation relation, Direction direction) const {
  static const Ids kNone;
  const Lists& lists = links_[static_cast<int>(relation)][static_cast<int>(direction)];
  const auto found = lists.find(id);
  return found == lists.end() ? kNone : found->second;
}

const Ids& Model::Out(const std::string& id) const {
  return Links(id, Relation::kEdge, Direction::kOutgoing);
}
const Ids& Model::In(const std::string& id) const {
  return Links(id, Relation::kEdge, Direction::kIncoming);
}

const Ids& Model::GroupsOf(const std::string& id) const {
  return Links(id, Relation::kMembership, Direction::kOutgoing);
}
const Ids& Model::MembersOf(const std::string& group) const {
  return Links(group, Relation::kMembership, Direction::kIncoming);
}

const Dates& Model::DatesOf(const std::string& id) const {
  static const Dates kNone;
  const auto found = dates_.find(id);
  return found == dates_.end() ? kNone : found->second;
}

uint32_t Model::Degree(const std::string& id) const {
  const Ids& out = Out(id);
  if (kind_ == graph::Kind::kFriends) return out.size();
  return out.size() +
         std::ranges::count_if(In(id), [&](const auto& each) { return !out.contains(each); });
}

graph::Visibility Model::SettingsOf(const std::string& id) const {
  return visibility_.contains(id) ? visibility_.at(id) : graph::Visibility();
}

graph::Visibility Model::VisibilityOf(const std::string& id) const {
  return SettingsOf(id).withdrawn ? graph::Visibility{false, false, true} : SettingsOf(id);
}

Ids Model::Named() const {
  Ids named;
  for (const auto& [id, visibility] : visibility_) named.insert(id);
  for (const auto& [id, labels] : labels_) named.insert(id);
  for (const auto& [id, dates] : dates_) named.insert(id);
  for (const Relation relation : graph::kRelations) {
    const auto& [outgoing, incoming] = links_[static_cast<int>(relation)];
    for (const auto& [id, targets] : outgoing) named.insert(id);
    if (relation == Relation::kMembership) continue;
    for (const auto& [id, sources] : incoming) named.insert(id);
  }
  return named;
}

Ids Model::Groups() const {
  Ids groups;
  for (const auto& [id, members] : links_[static_cast<int>(Relation::kMembership)][1])
    groups.insert(id);
  return groups;
}

graph::Counts Model::Count() const {
  graph::Counts counts = {.groups = Groups().size()};
  for (const std::string& id : Named()) {
    counts.nodes += Degree(id) > 0;
    for (const Relation relation : graph::kRelations) {
      counts.of(relation) += Links(id, relation, Direction::kOutgoing).size();
    }
  }
  if (kind_ == graph::Kind::kFriends) counts.of(Relation::kEdge) /= 2;
  return counts;
}

bool Model::Blocked(const std::string& a, const std::string& b) const {
  return Links(a, Relation::kBlock, Direction::kOutgoing).contains(b) ||
         Links(b, Relation::kBlock, Direction::kOutgoing).contains(a);
}

bool Model::IsMutualFor(const std::string& viewer, const std::string& via) const {
  return VisibilityOf(via).usable_as_mutual && !Blocked(viewer, via);
}

std::vector<std::string> Model::Mutuals(const std::string& viewer, const std::string& other) const {
  if (Blocked(viewer, other)) return {};
  std::set<std::pair<uint32_t, std::string>> ordered;
  for (const std::string& via : Out(viewer)) {
    if (In(other).contains(via) && IsMutualFor(viewer, via)) ordered.emplace(Degree(via), via);
  }
  std::vector<std::string> mutuals;
  mutuals.reserve(ordered.size());
  for (const auto& [degree, id] : ordered) mutuals.push_back(id);
  return mutuals;
}

std::vector<std::string> Model::SharedGroups(const std::string& viewer,
                                             const std::string& other) const {
  std::vector<std::string> groups;
  std::ranges::set_intersection(GroupsOf(viewer), GroupsOf(other), std::back_inserter(groups));
  std::ranges::stable_sort(groups, {}, [&](const auto& group) { return MembersOf(group).size(); });
  return groups;
}

double Model::Score(Scorer scorer, double following, const std::string& other,
                    const std::vector<uint32_t>& mutual_degrees) const {
  const double count = mutual_degrees.size();
  const double followers = In(other).size();
  if (scorer == Scorer::kCommonNeighbors) return count;
  if (scorer == Scorer::kJaccard) return count == 0 ? 0 : count / (following + followers - count);
  if (scorer == Scorer::kPreferentialAttachment) return following * followers;
  // Near ties are ordered as rounded, so the model rounds as the core does. The weights themselves
  // are checked against the C library in a test of their own.
  rank::WeightSum sum;
  for (const uint32_t degree : mutual_degrees) sum.Add(rank::WeightOf(scorer, degree));
  return sum.score();
}

std::vector<std::string> Model::Popular() const {
  std::vector<std::pair<int64_t, std::string>> ordered;
  for (const auto& [id, followers] : links_[0][1]) {
    if (VisibilityOf(id).suggestible) ordered.emplace_back(-std::ssize(followers), id);
  }
  std::ranges::sort(ordered);
  std::vector<std::string> popular;
  popular.reserve(ordered.size());
  for (const auto& [followers, id] : ordered) popular.push_back(id);
  return popular;
}

bool Model::Passes(const rank::Filter& filter, const std::string& viewer,
                   const std::string& id) const {
  const auto value_of = [&, key = std::string(filter.key)](const std::string& owner) {
    return LabelsOf(owner).contains(key) ? LabelsOf(owner).at(key) : "";
  };
  const std::string value = value_of(id);
  if (filter.condition == rank::Filter::kSameAsViewer) {
    return !value.empty() && value == value_of(viewer);
  }
  const bool listed = std::ranges::count(filter.values, value) > 0;
  return listed == (filter.condition == rank::Filter::kAnyOf);
}

bool Model::PassesPolicy(const std::string& viewer, const std::string& id) const {
  return std::ranges::all_of(policy_.must_match, [&](const std::string& key) {
    return Passes({key, rank::Filter::kSameAsViewer}, viewer, id);
  });
}

rank::Reasons Model::RulesAgainst(const Request& request, const std::string& id) const {
  const std::string& viewer = request.viewer;
  const std::string& profile = request.similar_to;
  const auto linked = [&](Relation relation, const std::string& from, const std::string& to) {
    return Links(from, relation, Direction::kOutgoing).contains(to);
  };
  const auto passes = [&](const rank::Filter& filter) { return Passes(filter, viewer, id); };
  const graph::Second last_active = DatesOf(id).last_active;
  const std::pair<rank::Reason, bool> rules[] = {
      {rank::kSelf, id == viewer},
      {rank::kConnected, Out(viewer).contains(id)},
      {rank::kBlocked, Blocked(viewer, id)},
      {rank::kDismissed, linked(Relation::kDismissal, viewer, id)},
      {rank::kSnoozed, request.now < SnoozedUntil(viewer, id)},
      {rank::kPending, linked(Relation::kPending, viewer, id)},
      {rank::kPending, kind_ == graph::Kind::kFriends && linked(Relation::kPending, id, viewer)},
      {rank::kNotSuggestible, !VisibilityOf(id).suggestible},
      {rank::kExcluded, request.exclude.contains(id)},
      {rank::kPolicy, !PassesPolicy(viewer, id)},
      {rank::kFilter, !std::ranges::all_of(request.filters, passes)},
      {rank::kInactive,
       request.active_since &&
           (last_active == graph::kNever || last_active < graph::ToSecond(*request.active_since))},
      {rank::kNotACandidate, request.candidates && !request.candidates->contains(id)},
      {rank::kNotACandidate,
       !profile.empty() && (id == profile || Blocked(profile, id) ||
                            !IsMutualFor(viewer, profile) || !PassesPolicy(viewer, profile))}};
  rank::Reasons reasons = 0;
  for (const auto& [reason, applies] : rules) reasons |= applies ? reason : 0U;
  return reasons;
}

const Ids& Model::SourcesOf(const Request& request) const {
  return request.similar_to.empty() ? Out(request.viewer) : In(request.similar_to);
}

std::map<std::string, long double> Model::GroupMates(const Request& request) const {
  std::map<std::string, long double> sums;
  if (request.min_mutuals > 0 || !request.similar_to.empty()) return sums;
  for (const std::string& group : GroupsOf(request.viewer)) {
    const Ids& members = MembersOf(group);
    for (const std::string& id : members) sums[id] += 1.0L / members.size();
  }
  return sums;
}

template <typename Ask>
auto Model::WithSeedsAsEdges(Request request, Ask ask) const {
  request.seeds.erase(request.viewer);
  if (request.seeds.empty()) return ask(*this, request);
  if (request.min_mutuals == 0) request.min_mutuals = 2;
  Model seeded = *this;
  for (const std::string& seed : request.seeds) {
    seeded.SetLink(Relation::kEdge, request.viewer, seed, true);
  }
  return ask(seeded, request);
}

std::vector<Answer> Model::Suggest(const Request& request) const {
  return WithSeedsAsEdges(request, std::mem_fn(&Model::Rank));
}

std::vector<Answer> Model::Rank(const Request& request) const {
  std::map<std::string, std::vector<uint32_t>> mutual_degrees;
  for (const std::string& via : SourcesOf(request)) {
    if (!IsMutualFor(request.viewer, via)) continue;
    const uint32_t degree = Degree(via);
    for (const std::string& id : Out(via)) mutual_degrees[id].push_back(degree);
  }
  std::erase_if(mutual_degrees,
                [&](const auto& each) { return each.second.size() < request.min_mutuals; });
  // Negated: the score, the sum over shared groups, and the followers.
  std::vector<std::tuple<double, int64_t, int64_t, std::string, uint32_t>> ordered;
  ordered.reserve(mutual_degrees.size());
  for (const auto& [id, degrees] : mutual_degrees) {
    ordered.emplace_back(-Score(request.scorer, SourcesOf(request).size(), id, degrees), 0,
                         -std::ssize(In(id)), id, degrees.size());
  }
  const std::map<std::string, long double> mates = GroupMates(request);
  for (const auto& [id, sum] : mates) {
    if (mutual_degrees.contains(id)) continue;
    // Far coarser than a long double, so equal fractions tie, and far finer than unequal ones
    // differ.
    ordered.emplace_back(-0.0, -std::llround(sum * 0x1p42L), -std::ssize(In(id)), id, 0);
  }
  const auto add_filler = [&](const std::string& id) {
    if (mutual_degrees.contains(id) || mates.contains(id)) return;
    ordered.emplace_back(-0.0, 0, -std::ssize(In(id)), id, 0);
  };
  if (request.fill_with_popular) std::ranges::for_each(Popular(), add_filler);
  if (request.candidates && request.min_mutuals == 0) {
    std::ranges::for_each(*request.candidates, add_filler);
  }
  std::ranges::sort(ordered);

  std::vector<Answer> page;
  for (const auto& [score, sum, followers, id, count] : ordered) {
    if (page.size() == request.limit) break;
    if (RulesAgainst(request, id) == 0) page.push_back({id, -score, count});
  }
  return page;
}

rank::Reasons Model::ReasonsAgainst(const Request& request, const std::string& target) const {
  return WithSeedsAsEdges(request, [&](const Model& model, const Request& asked) {
    rank::Reasons reasons = model.RulesAgainst(asked, target);
    if (target == asked.viewer || target == asked.similar_to) return reasons;
    if (asked.fill_with_popular && !model.In(target).empty()) return reasons;
    const size_t mutuals = std::ranges::count_if(model.SourcesOf(asked), [&](const auto& via) {
      return In(target).contains(via) && IsMutualFor(asked.viewer, via) &&
             !Blocked(asked.viewer, target);
    });
    if (mutuals < asked.min_mutuals) reasons |= rank::kTooFewMutuals;
    const bool given = asked.candidates && asked.min_mutuals == 0;
    if (mutuals == 0 && !given && !GroupMates(asked).contains(target)) {
      reasons |= rank::kNotACandidate;
    }
    return reasons;
  });
}

}  // namespace mutuals::test
