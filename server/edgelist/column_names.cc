#include "server/edgelist/column_names.h"

#include <re2/re2.h>

#include <algorithm>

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
    {{"start"}, {"end"}},
    {{"1"}, {"2"}},
    {{"a"}, {"b"}},
    {{"friend1"}, {"friend2"}},
    {{"follower"}, {"followee|followed|following|leader"}},
    {{"sender|requester"}, {"receiver|recipient|addressee"}},
    {{"blocker"}, {"blocked|blockee"}, Relation::kBlock},
    {{"dismisser"}, {"dismissed"}, Relation::kDismissal},
};
// Tried only if none of the above is there, since user_id may stand beside any of them.
const RolePair kRolePairsWithBareNoun[] = {
    {{""}, {"friend|contact|target|other|neighbou?r|followee|followed|following|follows"}},
    {{"follower"}, {""}},
    {{""}, {"blocked"}, Relation::kBlock},
    {{""}, {"dismissed"}, Relation::kDismissal},
};

// Without a noun beside them these are as likely to be data, or the ends of a period.
constexpr LazyRE2 kWeakRole = {"|1|2|a|b|start|end"};
constexpr LazyRE2 kNeo4jId = {R"(.*:(START_ID|END_ID)(\(.*\))?)"};
constexpr LazyRE2 kIdEnding = {R"(.+([_ .-](?i:id|name|email)|[a-z](Id|ID|Name|Email)))"};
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

template <size_t N>
std::vector<IdColumns> MatchRoles(const std::vector<std::optional<std::string>>& roles,
                                  const RolePair (&pairs)[N]) {
  const auto has_role = [&](size_t column, const LazyRE2& role) {
    return roles[column] && RE2::FullMatch(*roles[column], *role);
  };
  std::vector<IdColumns> found;
  for (const RolePair& pair : pairs) {
    for (size_t source = 0; source < roles.size(); ++source) {
      if (!has_role(source, pair.source)) continue;
      for (size_t target = 0; target < roles.size(); ++target) {
        if (has_role(target, pair.target)) found.push_back({source, target, pair.relation});
      }
    }
  }
  return found;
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
  if (found.empty()) found = MatchRoles(roles, kRolePairsWithBareNoun);
  if (found.size() > 1) {  // In id,user_id,friend_id the first is the row's own key.
    std::erase_if(found, [&](const IdColumns& columns) {
      return IsAttributeName(names[columns.source]) || IsAttributeName(names[columns.target]);
    });
  }
  return found;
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

absl::StatusOr<std::optional<IdColumns>> NamedIdColumns(const Names& names,
                                                        const ReadOptions& options) {
  if (options.source_column.empty()) {
    const std::vector<IdColumns> familiar = FamiliarIdColumns(names);
    if (familiar.size() > 1) return UnclearColumns(names);
    return familiar.empty() ? std::nullopt : std::optional(familiar.front());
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
