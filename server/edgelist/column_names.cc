#include "server/edgelist/column_names.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "server/edgelist/cells.h"

namespace mutuals::edgelist {
namespace {

// Names are compared by their role: what is left without the nouns that could name either column.
// So FromNodeId has the role "from", user_1 has "1", and user_id has "".
#define NOUNS "(?:id|uu?id|key|name|email|node|vertex|user|account|person|member|profile|screen)*"
constexpr LazyRE2 kRole = {NOUNS "(.*?)" NOUNS};
#undef NOUNS

struct RolePair {
  LazyRE2 source;
  LazyRE2 target;
  std::optional<Relation> relation;
};
const RolePair kRolePairs[] = {
    {{"source|src|from|origin"}, {"target|tgt|trg|dst|dest|destination|to"}},
    {{"who"}, {"whom"}},
    {{"ego"}, {"alter"}},
    {{"start"}, {"end"}},
    {{"1"}, {"2"}},
    {{"a"}, {"b"}},
    {{"friend1"}, {"friend2"}},
    {{"followers?|fans?|subscribers?|followedby"}, {"followee|followed|following|leader"}},
    {{"sender|requester"}, {"receiver|recipient|addressee"}},
    {{"blocker|blockedby"}, {"blocked|blockee"}, Relation::kBlock},
    {{"dismisser|dismissedby"}, {"dismissed"}, Relation::kDismissal},
};
// These take no column from one of the above, since user_id may stand beside any of them.
const RolePair kRolePairsWithBareNoun[] = {
    {{""}, {"f|friend|contact|target|other|neighbou?r|followee|followed|following|follows"}},
    {{"follower|fan|subscriber|followedby"}, {""}},
    {{"blocker|blockedby"}, {""}, Relation::kBlock},
    {{"dismisser|dismissedby"}, {""}, Relation::kDismissal},
    {{""}, {"blocked"}, Relation::kBlock},
    {{""}, {"dismissed"}, Relation::kDismissal},
};

// Without a noun beside them these are as likely to be data, or the ends of a period.
constexpr LazyRE2 kWeakRole = {"|1|2|a|b|f|start|end"};
constexpr LazyRE2 kNeo4jId = {R"(.*:(START_ID|END_ID)(\(.*\))?)"};
constexpr LazyRE2 kIdEnding = {R"(.+([_ .-](?i:id|name|email)|[a-z](Id|ID|Name|Email)))"};
constexpr LazyRE2 kKeyName = {R"(.+([_ .-](?i:id)|[a-z](Id|ID))(\(.*\))?)"};
constexpr LazyRE2 kAttribute = {
    "|id|index|row|unnamed0|(edge|row)id|year|since|ts|sign|kind|label|status|notes?|remarks?|"
    "comments?|(created|updated)(at|on)?|relation(ship)?|"
    ".*(weight|score|rating|count|value|strength|amount|type|date|time|timestamp)"};

// Wider tables than any real edge list are not searched, which bounds the work on pairs of names.
constexpr size_t kMostSearchedColumns = 256;

std::string Squash(std::string_view name) {
  std::string squashed;
  for (const char c : name) {
    if (absl::ascii_isalnum(c) || !absl::ascii_isascii(c)) squashed += absl::ascii_tolower(c);
  }
  return squashed;
}

std::optional<std::string> RoleOf(const std::string& name) {
  std::string role;
  const std::string squashed = Squash(RE2::FullMatch(name, *kNeo4jId, &role) ? role : name);
  if (RE2::FullMatch(squashed, *kWeakRole) || !RE2::FullMatch(squashed, *kRole, &role)) return {};
  return role;
}

bool Is(const std::optional<std::string>& role, const LazyRE2& pattern) {
  return role && RE2::FullMatch(*role, *pattern);
}

template <size_t N>
std::vector<IdColumns> MatchRoles(const std::vector<std::optional<std::string>>& roles,
                                  const RolePair (&pairs)[N]) {
  std::vector<IdColumns> found;
  for (const RolePair& pair : pairs) {
    for (size_t source = 0; source < roles.size(); ++source) {
      if (!Is(roles[source], pair.source)) continue;
      for (size_t target = 0; target < roles.size(); ++target) {
        if (Is(roles[target], pair.target)) found.push_back({source, target, pair.relation});
      }
    }
  }
  return found;
}

// In user_id,pal_id,friend_name the familiar pair leaves out a column that is named as a key.
bool PassesOverKeys(const Names& names, const IdColumns& ids) {
  const auto is_key = [](const std::string& name) {
    return RE2::FullMatch(name, *kKeyName) && !IsAttributeName(name);
  };
  return std::count_if(names.begin(), names.end(), is_key) >= 2 &&
         !(is_key(names[ids.source]) && is_key(names[ids.target]));
}

// Two id columns hold no dates or flags, and hold numbers either both or neither.
void DropBeliedByValues(std::vector<IdColumns>& found, SampleRows body) {
  std::map<size_t, std::optional<bool>> judged;  // A column can be in very many pairs.
  const auto holds_numeric_ids = [&](size_t column) {
    const auto [entry, is_new] = judged.try_emplace(column);
    if (is_new && !HoldsDatesOrFlags(body, column))
      entry->second = UsualShape(body, column) == Shape::kNumber;
    return entry->second;
  };
  std::erase_if(found, [&](const IdColumns& ids) {
    const std::optional<bool> source = holds_numeric_ids(ids.source);
    return !source.has_value() || source != holds_numeric_ids(ids.target);
  });
}

std::string ListOf(const Names& names) {
  constexpr size_t kMostListed = 12;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    list += fmt::format("{}{} {}", i == 0 ? "" : ", ", i + 1, Quoted(names[i]));
  }
  return names.size() > kMostListed ? list + ", ..." : list;
}

}  // namespace

std::vector<IdColumns> FamiliarIdColumns(const Names& names) {
  std::vector<std::optional<std::string>> roles(std::min(names.size(), kMostSearchedColumns));
  for (size_t i = 0; i < roles.size(); ++i) roles[i] = RoleOf(names[i]);
  std::vector<IdColumns> found = MatchRoles(roles, kRolePairs);
  for (const IdColumns& ids : found) roles[ids.source] = roles[ids.target] = std::nullopt;
  for (const IdColumns& ids : MatchRoles(roles, kRolePairsWithBareNoun)) found.push_back(ids);
  if (found.size() > 1) {  // In id,user_id,friend_id the first is the row's own key.
    std::erase_if(found, [&](const IdColumns& columns) {
      return IsAttributeName(names[columns.source]) || IsAttributeName(names[columns.target]);
    });
  }
  return found;
}

IdColumns Orient(const Names& names, size_t left, size_t right) {
  const std::optional<std::string> left_role = RoleOf(names[left]);
  const std::optional<std::string> right_role = RoleOf(names[right]);
  for (const RolePair& pair : kRolePairs) {
    if (Is(left_role, pair.source) || Is(right_role, pair.target))
      return {left, right, pair.relation};
    if (Is(right_role, pair.source) || Is(left_role, pair.target))
      return {right, left, pair.relation};
  }
  return {left, right};
}

std::optional<std::string> SharedStem(std::string_view first, std::string_view second) {
  std::string stem = Squash(first);
  if (!stem.ends_with('1') && !stem.ends_with('a')) return std::nullopt;
  ++stem.back();
  if (stem != Squash(second)) return std::nullopt;
  stem.pop_back();
  if (stem.empty() || std::any_of(stem.begin(), stem.end(), IsDigit)) return std::nullopt;
  return stem;
}

bool HasStem(std::string_view cell, std::string_view stem) {
  const std::string squashed = Squash(cell);
  return squashed.starts_with(stem) &&
         (squashed.size() == stem.size() + 1 || IsDigits(squashed.substr(stem.size())));
}

bool EndsLikeIdName(std::string_view name) { return RE2::FullMatch(std::string(name), *kIdEnding); }

bool IsAttributeName(std::string_view name) { return RE2::FullMatch(Squash(name), *kAttribute); }

absl::StatusOr<size_t> FindColumn(const Names& names, std::string_view column) {
  if (uint32_t number = 0; absl::SimpleAtoi(std::string(column), &number) && number > 0) {
    return number - 1;
  }
  const auto is_named = [&](const std::string& name) {
    return absl::AsciiStrToLower(name) == absl::AsciiStrToLower(std::string(column));
  };
  const auto count = std::count_if(names.begin(), names.end(), is_named);
  if (count == 1) return std::find_if(names.begin(), names.end(), is_named) - names.begin();
  return Error(Code::kInvalidArgument, "{} column is named {}; give its number, from 1{}",
               count == 0 ? "no" : "more than one", Quoted(column),
               names.empty() ? "" : ". The columns are " + ListOf(names));
}

absl::StatusOr<std::optional<IdColumns>> NamedIdColumns(const Names& names, SampleRows body,
                                                        const ReadOptions& options) {
  if (options.source_column.empty()) {
    std::vector<IdColumns> familiar = FamiliarIdColumns(names);
    if (names.size() > 2) DropBeliedByValues(familiar, body);
    if (familiar.empty()) return std::nullopt;
    if (familiar.size() > 1 || PassesOverKeys(names, familiar[0])) return UnclearColumns(names);
    return std::optional(familiar[0]);
  }
  IdColumns columns;
  ASSIGN_OR_RETURN(columns.source, FindColumn(names, options.source_column));
  ASSIGN_OR_RETURN(columns.target, FindColumn(names, options.target_column));
  if (columns.source == columns.target) {
    return Error(Code::kInvalidArgument, "--columns needs two different columns");
  }
  return std::optional(columns);
}

absl::Status UnclearColumns(const Names& names) {
  return Error(Code::kInvalidArgument,
               "cannot tell which two columns hold the ids: {}. Choose them, by name or number, "
               "with --columns SOURCE,TARGET",
               ListOf(names));
}

absl::Status CheckRelation(const IdColumns& columns, Relation wanted) {
  if (columns.relation.value_or(wanted) == wanted) return absl::OkStatus();
  const std::string_view held = NamesOf(*columns.relation).plural;
  return Error(Code::kInvalidArgument,
               "the file holds {}, not {}. {}, or overrule it by naming the ids with --columns",
               held, NamesOf(wanted).plural,
               columns.relation == Relation::kEdge
                   ? fmt::format("Leave out --{}", NamesOf(wanted).plural)
                   : fmt::format("Pass --{}", held));
}

}  // namespace mutuals::edgelist
