#include "tests/core/generator.h"

#include <algorithm>
#include <cmath>

namespace mutuals::test {
namespace {

using graph::Change;
using graph::Direction;
using graph::Relation;

// A dated node lasts until it is deleted. The others go with their last link, and free a number.
bool IsEverDated(std::string_view id) { return id.back() % 4 != 3; }

}  // namespace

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

Change Generator::Join() {
  constexpr size_t kTightSpan = 8;
  const size_t member = Below(ids_.size());
  // Neighbouring numbers share small groups, which overlap and are often of one size.
  const size_t nearby = (member + Below(kTightSpan)) % ids_.size();
  const std::string& group = Below(2) == 0 ? SkewedId() : ids_[nearby - nearby % 3];
  return {Change::Action::kLink, Below(8) == 0 ? SkewedId() : ids_[member], group,
          Relation::kMembership};
}

graph::Time Generator::AnyDate() {
  using std::chrono::hours, std::chrono::seconds;
  const graph::Duration fraction(Below(2'000'000));
  // Around the start of 1970, where times begin to count.
  if (Below(100) == 0) return graph::Time(fraction - graph::Duration(500'000));
  const size_t factor = Below(60);
  return graph::Time(seconds(1'700'000'000) - hours(factor * Below(60)) + fraction);
}

Change Generator::AnyChange(const Model& model, int percent_removals) {
  const size_t roll = Below(230);
  if (roll == 229) return {Change::Action::kDeleteGroup, Below(50) == 0 ? SkewedId() : AnyId()};
  if (roll >= 205) return MaybeUnlink(Join(), model, percent_removals);
  if (roll >= 200) {
    const std::string& id = AnyId();
    return {.action = Change::Action::kTouch,
            .source = id,
            .time = IsEverDated(id) ? AnyDate() : graph::Time()};
  }
  if (roll == 0) return {Change::Action::kDeleteNode, Below(50) == 0 ? SkewedId() : AnyId()};
  if (roll < 6) {
    constexpr std::optional<bool> kSettings[] = {std::nullopt, false, true, true};
    return {.action = Change::Action::kSetVisibility,
            .source = Below(4) == 0 ? SkewedId() : AnyId(),
            .suggestible = kSettings[Below(4)],
            .usable_as_mutual = kSettings[Below(4)],
            .withdrawn = Below(2) == 0 ? std::nullopt : std::optional(Below(3) == 0)};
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
  if (IsEverDated(change.source) && IsEverDated(change.target) && Below(4) != 0)
    change.time = AnyDate();
  return MaybeUnlink(change, model, percent_removals);
}

Change Generator::MaybeUnlink(Change change, const Model& model, int percent_removals) {
  if (static_cast<int>(Below(100)) >= percent_removals) return change;
  const bool retracts = change.relation == Relation::kEdge && Below(4) == 0;
  change.action = retracts ? Change::Action::kRetractEdge : Change::Action::kUnlink;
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
  if (Below(3) == 0) request.active_since = AnyDate();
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
