#include "server/edgelist/column_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>

#include "server/base/relations.h"
#include "server/edgelist/cells.h"

namespace mutuals::edgelist {
namespace {

// Names are compared by their role: what is left without the nouns that could name either column.
// So FromNodeId has the role "from", user_1 has "1", and user_id has "".
#define NOUNS "(?:id|uu?id|key|name|email|node|vertex|user|account|person|member|profile|screen)*"
constexpr LazyRE2 kRole = {NOUNS "(.*?)" NOUNS};
#undef NOUNS
// Without a noun beside them these are as likely to be data, or the ends of a period.
constexpr LazyRE2 kWeakRole = {"|1|2|a|b|f|start|end"};
constexpr LazyRE2 kGroupRole = {
    "group|school|university|college|class|course|employer|company|org|organi[sz]ation|team|club|"
    "community|guild|workspace|chat|room"};
constexpr LazyRE2 kMemberRole = {"|student|employee"};
constexpr LazyRE2 kNeo4jId = {R"(.*:(START_ID|END_ID)(\(.*\))?)"};
constexpr LazyRE2 kAttribute = {
    "|id|index|row|unnamed0|(edge|row)id|year|since|ts|sign|kind|label|status|notes?|remarks?|"
    "comments?|(created|updated)(at|on)?|relation(ship)?|"
    ".*(weight|score|rating|count|value|strength|amount|type|date|time|timestamp)"};
// The plainest come first.
#define TIME "(at|on|date|time|timestamp|ts)+"
#define UNIT "(utc|unix|epoch|s|secs?|seconds|ms|millis)*"
constexpr LazyRE2 kCreationTimes[] = {
    {"(date|time)?(created?|creation|inserted|insert)" TIME UNIT "|(date|time)?created" UNIT},
    {"(accepted|added|connected|followed|friended)" TIME UNIT "|dateadded|(friends?)?since" UNIT},
    {"(timestamp|ts|date|datetime|unixtime|unixtimestamp)" UNIT},
    {"time" UNIT}};
#undef UNIT
#undef TIME

// Wider tables than any real edge list are not searched, which bounds the work on pairs of names.
constexpr size_t kMostSearchedColumns = 256;

using Role = std::optional<std::string>;

// Each side lists its roles between bars.
struct RolePair {
  std::string sources;
  std::string targets;
  std::optional<graph::Relation> relation;

  bool has_bare_noun() const { return sources == "||" || targets == "||"; }
};

// The pairs with a bare noun come last, since user_id may stand beside any of the others.
std::vector<RolePair> MakeRolePairs() {
  const std::string followers = "|follower|followers|fan|fans|subscriber|subscribers|followedby|";
  std::vector<RolePair> pairs = {
      {"|source|src|from|origin|", "|target|tgt|trg|dst|dest|destination|to|"},
      {"|who|", "|whom|"},
      {"|ego|", "|alter|"},
      {"|start|", "|end|"},
      {"|1|a|friend1|", "|2|b|friend2|"},
      {"|sender|requester|", "|receiver|recipient|addressee|"},
      {"|requester|", "|requested|requestee|"},
      {followers, "|followee|followed|following|leader|"},
      {followers, "||"},
      {"||", "|f|friend|contact|target|other|neighbor|neighbour|"},
      {"||", "|followee|followed|following|follows|"},
  };
  for (const RelationInfo& info : kRelationTable) {
    if (info.relation == graph::Relation::kEdge) continue;        // Its names suit any relation.
    if (info.relation == graph::Relation::kMembership) continue;  // See MembershipColumns.
    // A table of friendships has a requester too. See IsPendingExport.
    if (info.relation == graph::Relation::kPending) continue;
    const std::string sources = fmt::format("|{}|{}by|", info.source_column, info.target_column);
    const std::string targets = fmt::format("|{}|{}ee|", info.target_column, info.singular);
    pairs.insert(pairs.begin(), {sources, targets, info.relation});
    pairs.insert(pairs.end(), {{sources, "||", info.relation}, {"||", targets, info.relation}});
  }
  return pairs;
}
const std::vector<RolePair> kRolePairs = MakeRolePairs();

std::string Squash(std::string_view name) {
  std::string squashed;
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || !absl::ascii_isascii(c)) squashed += absl::ascii_tolower(c);
  }
  return squashed;
}

Role RoleOf(const std::string& name) {
  std::string role;
  const std::string squashed = Squash(RE2::FullMatch(name, *kNeo4jId, &role) ? role : name);
  if (Matches(squashed, kWeakRole) || !RE2::FullMatch(squashed, *kRole, &role)) return {};
  return role;
}

bool IsAmong(const Role& role, const std::string& roles) {
  return role && absl::StrContains(roles, '|' + *role + '|');
}

std::string ListColumns(const Names& names) {
  constexpr size_t kMostListed = 12;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    list += fmt::format("{}{} {}", i == 0 ? "" : ", ", i + 1, Quoted(names[i]));
  }
  return names.size() > kMostListed ? list + ", ..." : list;
}

bool IsPendingExport(const Names& names) {
  const RelationInfo& info = InfoOf(graph::Relation::kPending);
  return names.size() == 2 && names[0] == info.source_column && names[1] == info.target_column;
}

}  // namespace

std::string_view ShortName(graph::Relation relation) {
  const std::string_view plural = InfoOf(relation).plural;
  return plural.substr(0, plural.find(' '));
}

std::vector<IdColumns> FamiliarIdColumns(const Names& names) {
  if (IsPendingExport(names)) return {{0, 1, graph::Relation::kPending}};
  std::vector<Role> roles(std::min(names.size(), kMostSearchedColumns));
  for (size_t i = 0; i < roles.size(); ++i) roles[i] = RoleOf(names[i]);
  std::vector<IdColumns> found;
  for (const RolePair& pair : kRolePairs) {
    for (size_t source = 0; source < roles.size(); ++source) {
      if (!IsAmong(roles[source], pair.sources)) continue;
      for (size_t target = 0; target < roles.size(); ++target) {
        if (IsAmong(roles[target], pair.targets)) found.push_back({source, target, pair.relation});
      }
    }
    if (pair.has_bare_noun()) continue;
    for (const IdColumns& ids : found) roles[ids.source] = roles[ids.target] = std::nullopt;
  }
  if (found.size() > 1) {  // In id,user_id,friend_id the first is the row's own key.
    std::erase_if(found, [&](const IdColumns& ids) {
      return IsAttributeName(names[ids.source]) || IsAttributeName(names[ids.target]);
    });
  }
  return found;
}

std::optional<IdColumns> MembershipColumns(const Names& names) {
  std::vector<size_t> groups;
  std::vector<size_t> members;
  for (size_t column = 0; column < std::min(names.size(), kMostSearchedColumns); ++column) {
    const Role role = RoleOf(names[column]);
    if (role && Matches(*role, kGroupRole)) groups.push_back(column);
    // In id,user_id,group_id the first is the row's own key.
    if (role && Matches(*role, kMemberRole) && !IsAttributeName(names[column]))
      members.push_back(column);
  }
  if (groups.size() != 1 || members.size() != 1) return std::nullopt;
  return IdColumns{members[0], groups[0], graph::Relation::kMembership};
}

IdColumns Orient(const Names& names, size_t left, size_t right) {
  const auto fits = [&](size_t source, size_t target, const RolePair& pair) {
    return IsAmong(RoleOf(names[source]), pair.sources) ||
           IsAmong(RoleOf(names[target]), pair.targets);
  };
  for (const RolePair& pair : kRolePairs) {
    if (pair.has_bare_noun()) break;
    if (fits(left, right, pair)) return {left, right, pair.relation};
    if (fits(right, left, pair)) return {right, left, pair.relation};
  }
  return SharedStem(names[right], names[left]) ? IdColumns{right, left} : IdColumns{left, right};
}

std::optional<std::string> SharedStem(std::string_view first, std::string_view second) {
  std::string stem = Squash(first);
  if (!stem.ends_with('1') && !stem.ends_with('a')) return std::nullopt;
  ++stem.back();
  if (stem != Squash(second)) return std::nullopt;
  stem.pop_back();
  if (stem.empty() || std::ranges::any_of(stem, IsDigit)) return std::nullopt;
  return stem;
}

bool HasStem(std::string_view cell, std::string_view stem) {
  const std::string squashed = Squash(cell);
  return squashed.starts_with(stem) &&
         (squashed.size() == stem.size() + 1 || IsDigits(squashed.substr(stem.size())));
}

bool IsAttributeName(std::string_view name) { return Matches(Squash(name), kAttribute); }

std::optional<size_t> FindCreationTime(const Names& names, const IdColumns& ids) {
  for (const LazyRE2& pattern : kCreationTimes) {
    for (size_t column = 0; column < std::min(names.size(), kMostSearchedColumns); ++column) {
      const std::string name = names[column].substr(0, names[column].find(':'));  // Neo4j's type.
      if (!ids.Has(column) && Matches(Squash(name), pattern)) return column;
    }
  }
  return std::nullopt;
}

absl::StatusOr<size_t> FindColumn(const Names& names, std::string_view column) {
  const std::string wanted(column);
  if (uint32_t number = 0; absl::SimpleAtoi(wanted, &number) && number > 0) return number - 1;
  const auto is_named = [&](const auto& name) { return absl::EqualsIgnoreCase(name, wanted); };
  const auto count = std::ranges::count_if(names, is_named);
  if (count == 1) return std::ranges::find_if(names, is_named) - names.begin();
  return Error(Code::kInvalidArgument, "{} column is named {}; give its number, from 1{}",
               count == 0 ? "no" : "more than one", Quoted(column),
               names.empty() ? "" : ". The columns are " + ListColumns(names));
}

absl::Status UnclearColumns(const Names& names, graph::Relation relation) {
  const bool has_groups = relation == graph::Relation::kMembership;
  return Error(Code::kInvalidArgument,
               "cannot tell which two columns hold the {}: {}. Choose them, by name or number, "
               "with --columns {}",
               has_groups ? "members and their groups" : "ids", ListColumns(names),
               has_groups ? "NODE,GROUP" : "SOURCE,TARGET");
}

}  // namespace mutuals::edgelist
