#include <algorithm>
#include <set>

#include "server/edgelist/layout.h"
#include "server/edgelist/row_filter.h"

namespace mutuals::edgelist {
namespace {

constexpr LazyRE2 kKeyName = {R"(.+([_ .-](?i:id)|[a-z](Id|ID))(\(.*\))?)"};
// Not a status, despite its first word: invited_user_id.
constexpr LazyRE2 kPersonName = {"(?i).*(ed|ing).?(user|account|member|person|profile|friend).*"};
constexpr LazyRE2 kWholeNumber = {R"(\d*)"};
// From 0 to 10, or a Unix time from 1989 to 2033 in seconds or milliseconds.
constexpr LazyRE2 kRatingOrTime = {R"(\d|10|([6-9]|1\d)\d{8}(\d{3})?)"};

// In fewer rows, it means nothing that a column never repeats.
constexpr size_t kFewestKeyedRows = 3;

bool AllMatch(SampleRows rows, size_t column, const LazyRE2& pattern) {
  return !rows.empty() && std::ranges::all_of(rows, [&](const SampleRow& row) {
    return Matches(row.cell(column), pattern);
  });
}

size_t CountDistinct(SampleRows rows, std::initializer_list<size_t> columns) {
  std::set<std::string_view> values;
  for (const SampleRow& row : rows) {
    for (const size_t column : columns) values.insert(row.cell(column));
  }
  return values.size();
}

// Whether --where or --time-column names the column.
bool HasOtherUse(const Names& names, size_t column, const ReadOptions& options) {
  const auto is_it = [&](const std::string& name) {
    return !name.empty() && FindColumn(names, name).value_or(SIZE_MAX) == column;
  };
  return is_it(options.time_column) ||
         std::ranges::any_of(options.where, is_it, &Condition::column);
}

absl::StatusOr<IdColumns> ChooseByNames(const Names& names, SampleRows body,
                                        const ReadOptions& options) {
  if (options.relation == graph::Relation::kMembership) {
    if (const std::optional<IdColumns> ids = MembershipColumns(names)) return *ids;
    return UnclearColumns(names, options.relation);
  }
  const std::vector<IdColumns> familiar = FamiliarIdColumns(names);
  const auto is_status = [&](size_t column) {
    return IsStatusName(names[column]) && !Matches(names[column], kPersonName);
  };
  const auto holds_no_ids = [&](size_t column) {
    const auto has = [&](auto& ids) { return ids.Has(column); };
    // With no familiar pair, any column but a status may hold ids.
    const bool is_needed = std::ranges::all_of(familiar, has) && !is_status(column);
    return names.size() > 2 &&
           (UsualShape(body, column) == Shape::kDate || AllMatch(body, column, kFlag) ||
            (!is_needed && HasOtherUse(names, column, options)));
  };
  std::vector<size_t> candidates;
  for (size_t column = 0; column < names.size(); ++column) {
    const bool is_attribute = IsAttributeName(names[column]) || is_status(column);
    const bool is_first_of_two = names.size() == 2 && column == 0;  // It may be called id.
    if (is_first_of_two || !(is_attribute || holds_no_ids(column))) candidates.push_back(column);
  }
  std::vector<IdColumns> found = familiar;
  std::erase_if(found,
                [&](auto& ids) { return holds_no_ids(ids.source) || holds_no_ids(ids.target); });
  if (found.empty() && candidates.size() == 2) return Orient(names, candidates[0], candidates[1]);
  if (found.empty()) {
    for (size_t i = 1; i < candidates.size(); ++i) {
      const IdColumns ids = Orient(names, candidates[i - 1], candidates[i]);
      const std::string& source = names[ids.source];
      if (source == names[ids.target] || SharedStem(source, names[ids.target]))
        found.push_back(ids);
    }
  }
  if (found.size() != 1) return UnclearColumns(names, options.relation);
  // In user_id,pal_id,friend_name the familiar pair leaves out a column that may be the real one.
  const auto is_key = [&](size_t column) { return Matches(names[column], kKeyName); };
  const int keys = is_key(found[0].source) + is_key(found[0].target);
  const bool has_rival = keys == 1 ? candidates.size() > 2
                                   : keys == 0 && std::ranges::count_if(candidates, is_key) >= 2;
  if (has_rival) return UnclearColumns(names, options.relation);
  return found[0];
}

bool ThirdMayHoldIds(SampleRows body) {
  const Shape first = UsualShape(body, 0);
  const Shape second = UsualShape(body, 1);
  const Shape third = UsualShape(body, 2);
  if (third == Shape::kMissing || (third != first && third != second)) return false;
  const bool is_weight_or_time =
      CountDistinct(body, {2}) == 1 || !AllMatch(body, 2, kWholeNumber) ||
      (AllMatch(body, 2, kRatingOrTime) &&
       (!AllMatch(body, 1, kRatingOrTime) || CountDistinct(body, {1}) == 1));
  if (third == Shape::kNumber && is_weight_or_time) return false;
  // A dump of a table opens with a key that never repeats.
  const size_t sources = CountDistinct(body, {0});
  if (first != Shape::kWord && sources == body.size() && sources >= kFewestKeyedRows) return true;
  // Further numbers are counts. Further words may be the rest of a name, or follow a verb.
  if (first == Shape::kNumber && second == Shape::kNumber) return false;
  return CountDistinct(body, {0, 1}) == sources + CountDistinct(body, {1});
}

}  // namespace

absl::StatusOr<IdColumns> ChooseIdColumns(const Names& names, SampleRows body,
                                          const ReadOptions& options) {
  IdColumns ids;
  if (!options.source_column.empty()) {
    ASSIGN_OR_RETURN(ids.source, FindColumn(names, options.source_column));
    ASSIGN_OR_RETURN(ids.target, FindColumn(names, options.target_column));
    if (std::max(ids.source, ids.target) < names.size()) {
      ids.relation = Orient(names, ids.source, ids.target).relation;
    }
    if (ids.source != ids.target) return ids;
    return Error(Code::kInvalidArgument, "--columns needs two different columns");
  }
  if (!names.empty()) return ChooseByNames(names, body, options);
  if (body.empty() || body[0].cells.size() < 2) return ids;  // The reader has a better message.
  if (UsualShape(body, 0) == Shape::kDate || UsualShape(body, 1) == Shape::kDate ||
      (!HasOtherUse(names, 2, options) && ThirdMayHoldIds(body))) {
    return UnclearColumns(body[0].cells, options.relation);
  }
  return ids;
}

}  // namespace mutuals::edgelist
