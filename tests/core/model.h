// The design's definitions, written as plainly as they can be, for the core to be compared with.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/graph/graph.h"
#include "core/rank/eligibility.h"
#include "core/rank/query.h"

namespace mutuals::test {

using Ids = std::set<std::string>;

struct Request {
  std::string viewer;
  rank::Scorer scorer = rank::Scorer::kAdamicAdar;
  uint32_t limit = 10;
  uint32_t min_mutuals = 0;
  Ids exclude;
  bool fill_with_popular = false;
  std::vector<rank::Filter> filters;
  Ids seeds;
  std::string similar_to;
  std::optional<Ids> candidates;
  std::string rotation;
  graph::Time now;
  std::optional<graph::Time> active_since;
};

struct Answer {
  std::string id;
  double score;
  uint32_t mutual_count;

  bool operator==(const Answer&) const = default;
};
std::ostream& operator<<(std::ostream& out, const Answer& answer);

struct Dates {
  // Of each dated edge that the node has gained, at either end.
  std::vector<graph::Second> edges;
  graph::Second last_active = graph::kNever;
};

class Model {
 public:
  explicit Model(graph::Kind kind) : kind_(kind) {}

  // Returns how many had an effect.
  size_t Apply(const std::vector<graph::Change>& changes);

  bool SetPolicy(const graph::Policy& policy) { return std::exchange(policy_, policy) != policy; }
  void SetTime(graph::Time time) { time_ = time; }
  size_t DropExpiredSnoozes(graph::Time now);

  const graph::Policy& policy() const { return policy_; }
  const std::map<std::string, std::string>& LabelsOf(const std::string& id) const;
  // Time::min() if there is no snooze.
  graph::Time SnoozedUntil(const std::string& from, const std::string& to) const;
  const Ids& Links(const std::string& id, graph::Relation relation,
                   graph::Direction direction) const;
  const Ids& Out(const std::string& id) const;
  const Ids& In(const std::string& id) const;
  const Ids& GroupsOf(const std::string& id) const;
  const Ids& MembersOf(const std::string& group) const;
  const Dates& DatesOf(const std::string& id) const;
  graph::Second clock() const { return clock_; }
  uint32_t Degree(const std::string& id) const;
  // As it was set, and as it is in effect.
  graph::Visibility SettingsOf(const std::string& id) const;
  graph::Visibility VisibilityOf(const std::string& id) const;
  // Every node that anything names.
  Ids Named() const;
  Ids Groups() const;
  graph::Counts Count() const;

  // Most telling first.
  std::vector<std::string> Mutuals(const std::string& viewer, const std::string& other) const;
  // Smallest first.
  std::vector<std::string> SharedGroups(const std::string& viewer, const std::string& other) const;
  double Score(rank::Scorer scorer, double following, const std::string& other,
               const std::vector<uint32_t>& mutual_degrees) const;
  std::vector<std::string> Popular() const;
  // It ignores the rotation.
  std::vector<Answer> Suggest(const Request& request) const;
  rank::Reasons ReasonsAgainst(const Request& request, const std::string& target) const;

 private:
  using Lists = std::map<std::string, Ids>;

  bool ApplyOne(const graph::Change& change);
  bool AddEdge(const std::string& from, const std::string& to, graph::Second time);
  bool Touch(const std::string& id, graph::Second time);
  bool DeleteNode(const std::string& id);
  bool DeleteGroup(const std::string& group);
  bool SetLink(graph::Relation relation, const std::string& from, const std::string& to,
               bool present);
  bool Snooze(const std::string& from, const std::string& to, graph::Time until);
  bool SetLabels(const std::string& id, std::span<const graph::Label> labels);
  // Calls `ask(model, request)` with the seeds turned into edges.
  template <typename Ask>
  auto WithSeedsAsEdges(Request request, Ask ask) const;
  // The next four take a request with no seeds.
  const Ids& SourcesOf(const Request& request) const;
  // Whom the request's groups offer, each with the sum of 1 / size over the shared ones.
  std::map<std::string, long double> GroupMates(const Request& request) const;
  rank::Reasons RulesAgainst(const Request& request, const std::string& id) const;
  std::vector<Answer> Rank(const Request& request) const;
  bool Passes(const rank::Filter& filter, const std::string& viewer, const std::string& id) const;
  bool PassesPolicy(const std::string& viewer, const std::string& id) const;
  bool Blocked(const std::string& a, const std::string& b) const;
  bool IsMutualFor(const std::string& viewer, const std::string& via) const;

  graph::Kind kind_;
  // By relation, then direction. No list is empty. The owner of incoming memberships is a group.
  std::array<std::array<Lists, 2>, std::size(graph::kRelations)> links_;
  // Only those that are not the default.
  std::map<std::string, graph::Visibility> visibility_;
  // None is empty.
  std::map<std::string, std::map<std::string, std::string>> labels_;
  std::map<std::pair<std::string, std::string>, graph::Time> snoozed_until_;
  // Only those that have any.
  std::map<std::string, Dates> dates_;
  graph::Second clock_ = graph::kNever;
  graph::Policy policy_;
  graph::Time time_;
};

}  // namespace mutuals::test
