#include "tests/core/model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>

#include "core/rank/id_resolver.h"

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
  if (change.action == Change::Action::kSetLabels) return SetLabels(source, change.labels);
  const graph::Visibility before = VisibilityOf(source);
  visibility_.erase(source);
  if (change.action == Change::Action::kSetVisibility) {
    const graph::Visibility after = {change.suggestible.value_or(before.suggestible),
                                     change.usable_as_mutual.value_or(before.usable_as_mutual)};
    if (after != graph::Visibility()) visibility_[source] = after;
    return after != before;
  }
  bool changed = labels_.erase(source) > 0 || before != graph::Visibility();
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
  for (const auto& [id, labels] : labels_) named.insert(id);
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
  std::vector<std::tuple<double, int64_t, std::string, uint32_t>> ordered;
  ordered.reserve(mutual_degrees.size());
  for (const auto& [id, degrees] : mutual_degrees) {
    ordered.emplace_back(-Score(request.scorer, SourcesOf(request).size(), id, degrees),
                         -std::ssize(In(id)), id, degrees.size());
  }
  const auto add_filler = [&](const std::string& id) {
    if (!mutual_degrees.contains(id)) ordered.emplace_back(-0.0, -std::ssize(In(id)), id, 0);
  };
  if (request.fill_with_popular) std::ranges::for_each(Popular(), add_filler);
  if (request.candidates && request.min_mutuals == 0) {
    std::ranges::for_each(*request.candidates, add_filler);
  }
  std::ranges::sort(ordered);

  std::vector<Answer> page;
  for (const auto& [score, followers, id, count] : ordered) {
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
    if (mutuals == 0 && (!asked.candidates || asked.min_mutuals > 0)) {
      reasons |= rank::kNotACandidate;
    }
    return reasons;
  });
}

namespace {

// Calls `ask(query, target, scratch)`.
template <typename Ask>
auto WithQuery(const graph::View& view, const Request& request, const std::string& target,
               Ask ask) {
  // Shared by every test on this thread, so that one query that leaves it dirty spoils the next.
  thread_local rank::Scratch scratch;
  rank::IdResolver resolver(view);
  const auto resolve = [&](const Ids& ids) {
    return resolver.ResolveAll(std::vector<std::string_view>(ids.begin(), ids.end()));
  };
  const std::vector<graph::Node> exclude = resolve(request.exclude);
  const std::vector<graph::Node> seeds = resolve(request.seeds);
  const auto candidates = request.candidates ? resolve(*request.candidates) : resolve({});
  rank::Query query = {.viewer = resolver.Resolve(request.viewer),
                       .scorer = request.scorer,
                       .limit = request.limit,
                       .min_mutuals = request.min_mutuals,
                       .exclude = exclude,
                       .fill_with_popular = request.fill_with_popular,
                       .filters = request.filters,
                       .seeds = seeds,
                       .rotation = request.rotation,
                       .now = request.now};
  if (request.candidates) query.candidates = candidates;
  if (!request.similar_to.empty()) query.similar_to = resolver.Resolve(request.similar_to);
  const graph::Node target_node = resolver.Resolve(target);
  query.absent_ids = resolver.absent_ids();
  return ask(query, target_node, scratch);
}

void ExpectSameLabelsAndSnoozes(const graph::View& view, graph::Node node, const Model& model) {
  const std::string id(view.Id(node));
  std::map<std::string, std::string> labels;
  for (const auto& [key, value] : view.labels().Of(node)) labels.emplace(key, value);
  ASSERT_EQ(labels, model.LabelsOf(id)) << id;
  for (const std::string& key : view.policy().must_match) {
    if (!labels.contains(key)) continue;
    const graph::LabelColumn& column = *view.labels().Find(key);
    ASSERT_TRUE(column.NodesWith(column.Find(labels[key])).Contains(node)) << id;
  }
  view.Links(node, Relation::kSnooze, Direction::kOutgoing).ForEach([&](graph::Node other) {
    EXPECT_EQ(view.snooze_times().Until({node, other}),
              model.SnoozedUntil(id, std::string(view.Id(other))));
  });
}

}  // namespace

std::vector<Answer> Suggest(const graph::View& view, const Request& request, rank::Plan plan,
                            const rank::Model* model, rank::Meter meter) {
  const auto ask = [&](rank::Query query, graph::Node /*target*/, rank::Scratch& scratch) {
    query.plan = plan;
    query.model = model;
    if (model != nullptr) query.scorer = Scorer::kLearned;
    std::vector<Answer> page;
    for (const rank::Suggestion& each : rank::Suggest(view, query, scratch, meter)) {
      page.push_back({std::string(IdOf(view, query, each.node)), each.score, each.mutual_count});
    }
    return page;
  };
  return WithQuery(view, request, request.viewer, ask);
}

rank::Explanation Explain(const graph::View& view, const Request& request,
                          const std::string& target) {
  return WithQuery(view, request, target,
                   [&](const rank::Query& query, graph::Node node, rank::Scratch& scratch) {
                     rank::Meter meter;
                     return rank::Explain(view, query, node, scratch, meter);
                   });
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
    ASSERT_NO_FATAL_FAILURE(ExpectSameLabelsAndSnoozes(view, node, model));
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
  ASSERT_TRUE(view.policy() == model.policy());
  for (const auto& column : view.labels().columns()) {
    const auto has_key = [&](const auto& id) { return model.LabelsOf(id).contains(column->key()); };
    ASSERT_GT(column->size(), 0U);
    ASSERT_EQ(column->size(), std::ranges::count_if(in_use, has_key));
  }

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
  if (roll >= 160) {
    std::vector<graph::Label>& labels = labels_.emplace_back();
    for (int tries = 0; tries < 4; ++tries) {
      graph::Label label = AnyLabel();
      if (static_cast<int>(Below(100)) < percent_removals) label.value = "";
      if (std::ranges::count(labels, label.key, &graph::Label::key) == 0) labels.push_back(label);
    }
    return {.action = Change::Action::kSetLabels, .source = AnyId(), .labels = labels};
  }
  Change change = Link(roll < 12   ? Relation::kBlock
                       : roll < 18 ? Relation::kDismissal
                       : roll < 22 ? Relation::kPending
                       : roll < 28 ? Relation::kSnooze
                                   : Relation::kEdge);
  change.until = AnyTime();
  if (static_cast<int>(Below(100)) >= percent_removals) return change;
  change.action = Change::Action::kUnlink;
  const Ids& targets =
      model.Links(std::string(change.source), change.relation, Direction::kOutgoing);
  if (const auto found = targets.lower_bound(AnyId()); found != targets.end()) {
    change.target = ids_[std::stoul(found->substr(found->find_first_of("0123456789")))];
  }
  return change;
}

// The keys have two values, ten, and enough to need wider numbers.
graph::Label Generator::AnyLabel() {
  const size_t key = Below(3);
  if (key == 0) return {"age", Below(3) == 0 ? "minor" : "adult"};
  if (key == 1) return {"team", ids_[Below(std::min<size_t>(ids_.size(), 10))]};
  return {"school", SkewedId()};
}

graph::Policy Generator::AnyPolicy() {
  graph::Policy policy = {.removal_cooldown = graph::Duration(Below(2) * Below(50))};
  for (size_t keys = Below(2) * Below(3); keys > 0; --keys) {
    policy.must_match.emplace_back(AnyLabel().key);
  }
  return policy;
}

Request Generator::AnyRequest() {
  Request request = PlainRequest();
  request.now = AnyTime();
  if (Below(2) == 0) return request;
  for (size_t count = Below(3); count > 0; --count) {
    rank::Filter& filter = request.filters.emplace_back();
    filter.key = Below(30) == 0 ? "unused" : AnyLabel().key;
    filter.condition = static_cast<rank::Filter::Condition>(Below(3));
    for (size_t tries = 1 + Below(8); tries > 0; --tries) filter.values.push_back(AnyLabel().value);
  }
  const auto some_id = [&] {
    return Below(10) == 0  ? "absent" + std::to_string(Below(3))
           : Below(2) == 0 ? AnyId()
                           : SkewedId();
  };
  if (Below(10) == 0) request.viewer = some_id();
  if (Below(4) == 0) {
    for (size_t count = 1 + Below(12); count > 0; --count) request.seeds.insert(some_id());
  } else if (Below(3) == 0) {
    request.similar_to = some_id();
  }
  if (!request.fill_with_popular && Below(3) == 0) {
    request.candidates.emplace();
    for (size_t count = Below(200); count > 0; --count) request.candidates->insert(some_id());
    request.exclude.insert(some_id());
  }
  return request;
}

Request Generator::PlainRequest() {
  constexpr uint32_t kLimits[] = {1, 3, 10, 10, 100, 1000};
  Request request = {Below(4) == 0 ? SkewedId() : AnyId(), rank::kFormulas[Below(5)],
                     kLimits[Below(6)]};
  request.fill_with_popular = Below(5) == 0;
  if (Below(4) == 0) request.min_mutuals = Below(5);
  for (size_t count = Below(2) * Below(30); count > 0; --count) request.exclude.insert(SkewedId());
  return request;
}

}  // namespace mutuals::test
