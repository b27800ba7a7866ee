#include "tests/core/model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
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
  if (change.names_pair()) {
    return SetLink(change.relation, source, std::string(change.target),
                   change.action == Change::Action::kLink);
  }
  const graph::Visibility before = VisibilityOf(source);
  visibility_.erase(source);
  if (change.action == Change::Action::kSetVisibility) {
    const graph::Visibility after = {change.suggestible.value_or(before.suggestible),
                                     change.usable_as_mutual.value_or(before.usable_as_mutual)};
    if (after != graph::Visibility()) visibility_[source] = after;
    return after != before;
  }
  bool changed = before != graph::Visibility();
  for (const Relation relation : graph::kRelations) {
    for (const std::string& to : Ids(Links(source, relation, Direction::kOutgoing))) {
      changed |= SetLink(relation, source, to, false);
    }
    for (const std::string& from : Ids(Links(source, relation, Direction::kIncoming))) {
      changed |= SetLink(relation, from, source, false);
    }
  }
  return changed;
}

bool Model::SetLink(Relation relation, const std::string& from, const std::string& to,
                    bool present) {
  if (Links(from, relation, Direction::kOutgoing).contains(to) == present) return false;
  const auto set = [&](int direction, const std::string& owner, const std::string& member) {
    Lists& lists = links_[static_cast<int>(relation)][direction];
    if (present) lists[owner].insert(member);
    if (!present && lists[owner].erase(member) > 0 && lists[owner].empty()) lists.erase(owner);
  };
  set(0, from, to);
  set(1, to, from);
  if (graph::IsSymmetric(kind_, relation)) {
    set(0, to, from);
    set(1, from, to);
  }
  return true;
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

uint32_t Model::Degree(const std::string& id) const {
  const Ids& out = Out(id);
  if (kind_ == graph::Kind::kFriends) return out.size();
  return out.size() +
         std::ranges::count_if(In(id), [&](const auto& each) { return !out.contains(each); });
}

graph::Visibility Model::VisibilityOf(const std::string& id) const {
  return visibility_.contains(id) ? visibility_.at(id) : graph::Visibility();
}

Ids Model::Named() const {
  Ids named;
  for (const auto& [id, visibility] : visibility_) named.insert(id);
  for (const auto& relation : links_) {
    for (const Lists& lists : relation) {
      for (const auto& [id, members] : lists) named.insert(id);
    }
  }
  return named;
}

graph::Counts Model::Count() const {
  graph::Counts counts;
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

double Model::Score(Scorer scorer, const std::string& viewer, const std::string& other,
                    const std::vector<uint32_t>& mutual_degrees) const {
  const double count = mutual_degrees.size();
  const double following = Out(viewer).size();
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

std::vector<Answer> Model::Suggest(const Request& request) const {
  const std::string& viewer = request.viewer;
  const auto allowed = [&](const std::string& id) {
    return id != viewer && !Out(viewer).contains(id) && !request.exclude.contains(id) &&
           !Blocked(viewer, id) && VisibilityOf(id).suggestible &&
           !Links(viewer, Relation::kDismissal, Direction::kOutgoing).contains(id);
  };
  std::map<std::string, std::vector<uint32_t>> mutual_degrees;
  for (const std::string& via : Out(viewer)) {
    if (!IsMutualFor(viewer, via)) continue;
    const uint32_t degree = Degree(via);
    for (const std::string& id : Out(via)) mutual_degrees[id].push_back(degree);
  }
  std::vector<std::tuple<double, int64_t, std::string, uint32_t>> ordered;
  for (const auto& [id, degrees] : mutual_degrees) {
    if (!allowed(id) || degrees.size() < request.min_mutuals) continue;
    ordered.emplace_back(-Score(request.scorer, viewer, id, degrees), -std::ssize(In(id)), id,
                         degrees.size());
  }
  std::ranges::sort(ordered);

  std::vector<Answer> page;
  page.reserve(ordered.size());
  for (const auto& [score, followers, id, count] : ordered) page.push_back({id, -score, count});
  if (request.fill_with_popular && page.size() < request.limit) {
    for (const std::string& id : Popular()) {
      if (allowed(id) && !mutual_degrees.contains(id)) page.push_back({id, 0, 0});
    }
  }
  page.resize(std::min<size_t>(page.size(), request.limit));
  return page;
}

std::vector<Answer> Suggest(const graph::View& view, const Request& request, rank::Plan plan) {
  // Shared by every test on this thread, so that one query that leaves it dirty spoils the next.
  thread_local rank::Scratch scratch;
  std::vector<graph::Node> exclude;
  for (const std::string& id : request.exclude) {
    if (const auto node = view.Find(id)) exclude.push_back(*node);
  }
  std::ranges::sort(exclude);
  const rank::Query query = {view.Find(request.viewer),
                             request.scorer,
                             request.limit,
                             request.min_mutuals,
                             exclude,
                             request.fill_with_popular,
                             plan};
  rank::Meter meter;
  std::vector<Answer> page;
  for (const rank::Suggestion& each : rank::Suggest(view, query, scratch, meter)) {
    page.push_back({std::string(view.Id(each.node)), each.score, each.mutual_count});
  }
  return page;
}

void ExpectSameGraph(const graph::View& view, const Model& model) {
  const graph::Counts counts = model.Count();
  ASSERT_EQ(view.counts().nodes, counts.nodes);
  ASSERT_EQ(view.counts().links, counts.links);
  Ids in_use;
  for (graph::Node node = 0; node < view.node_limit(); ++node) {
    if (!view.InUse(node)) continue;
    const std::string id(view.Id(node));
    in_use.insert(id);
    ASSERT_EQ(view.Find(id), node);
    ASSERT_EQ(view.Degree(node), model.Degree(id)) << id;
    ASSERT_TRUE(graph::VisibilityOf(view.In(node)) == model.VisibilityOf(id)) << id;
    for (const Relation relation : graph::kRelations) {
      for (const Direction direction : {Direction::kOutgoing, Direction::kIncoming}) {
        const graph::NodeSet set = view.Links(node, relation, direction);
        Ids members;
        set.ForEach([&](graph::Node member) {
          if (set.Contains(member)) members.emplace(view.Id(member));
        });
        ASSERT_EQ(members, model.Links(id, relation, direction)) << id;
        ASSERT_EQ(set.size(), members.size()) << id;
      }
    }
  }
  ASSERT_EQ(in_use, model.Named());

  std::vector<std::string> popular;
  view.popularity().Walk([&](graph::Node node, const graph::NodeSet& /*followers*/) {
    popular.emplace_back(view.Id(node));
    return true;
  });
  std::vector<std::string> expected = model.Popular();
  if (!view.popularity().complete())
    expected.resize(std::max(popular.size(), graph::Popularity::kMinKept));
  ASSERT_EQ(popular, expected);
}

Generator::Generator(uint64_t seed, size_t id_count) : random_(seed) {
  // Short and long, with shared prefixes and bytes above 127, as each takes its own path.
  constexpr const char* kPrefixes[] = {"", "é", "a-long-shared-prefix-"};
  for (size_t i = 0; i < id_count; ++i) ids_.push_back(kPrefixes[i % 3] + std::to_string(i));
}

const std::string& Generator::SkewedId() {
  return ids_[std::pow(std::uniform_real_distribution<>()(random_), 5) * ids_.size()];
}

Change Generator::Link(Relation relation) {
  Change change = {Change::Action::kLink, SkewedId(), Below(2) == 0 ? AnyId() : SkewedId(),
                   relation};
  if (Below(2) == 0) std::swap(change.source, change.target);
  return change.source == change.target ? Link(relation) : change;
}

Change Generator::AnyChange(const Model& model, int percent_removals) {
  const size_t roll = Below(200);
  if (roll == 0) return {Change::Action::kDeleteNode, Below(50) == 0 ? SkewedId() : AnyId()};
  if (roll < 6) {
    constexpr std::optional<bool> kSettings[] = {std::nullopt, false, true, true};
    return {.action = Change::Action::kSetVisibility,
            .source = Below(4) == 0 ? SkewedId() : AnyId(),
            .suggestible = kSettings[Below(4)],
            .usable_as_mutual = kSettings[Below(4)]};
  }
  Change change = Link(roll < 12   ? Relation::kBlock
                       : roll < 20 ? Relation::kDismissal
                                   : Relation::kEdge);
  if (static_cast<int>(Below(100)) >= percent_removals) return change;
  change.action = Change::Action::kUnlink;
  const Ids& targets =
      model.Links(std::string(change.source), change.relation, Direction::kOutgoing);
  if (const auto found = targets.lower_bound(AnyId()); found != targets.end()) {
    change.target = ids_[std::stoul(found->substr(found->find_first_of("0123456789")))];
  }
  return change;
}

Request Generator::AnyRequest() {
  constexpr uint32_t kLimits[] = {1, 3, 10, 10, 100, 1000};
  Request request = {Below(4) == 0 ? SkewedId() : AnyId(), rank::kFormulas[Below(5)],
                     kLimits[Below(6)]};
  request.fill_with_popular = Below(5) == 0;
  if (!request.fill_with_popular && Below(4) == 0) request.min_mutuals = Below(5);
  for (size_t count = Below(2) * Below(30); count > 0; --count) request.exclude.insert(SkewedId());
  return request;
}

}  // namespace mutuals::test
