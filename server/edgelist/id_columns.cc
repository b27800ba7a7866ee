#include "server/edgelist/id_columns.h"

#include <re2/re2.h>

#include <algorithm>

#include "server/edgelist/rows.h"

namespace mutuals::edgelist {
namespace {

// In fewer rows, it means nothing that a column never repeats.
constexpr size_t kFewestKeyedRows = 3;
// Ids that are no greater than ratings make no more pairs than this.
constexpr size_t kMostRowsOfTinyIds = 100;

constexpr LazyRE2 kRating = {R"(\d|10)"};
constexpr LazyRE2 kUnixTime = {R"(([6-9]|1\d)\d{8}(\d{3})?)"};  // 1989 to 2033, in s or ms.

bool ThirdIsWeightOrTime(SampleRows body) {
  const auto is_signed_or_fraction = [](const SampleRow& row) {
    return !IsDigits(row.cell(2)) && ShapeOf(row.cell(2)) == Shape::kNumber;
  };
  const auto is_as_first = [&](const SampleRow& row) { return row.cell(2) == body[0].cell(2); };
  if (std::any_of(body.begin(), body.end(), is_signed_or_fraction) ||
      std::all_of(body.begin(), body.end(), is_as_first)) {
    return true;
  }
  if (AllMatch(body, 2, *kUnixTime)) return !AllMatch(body, 1, *kUnixTime);
  return AllMatch(body, 2, *kRating) &&
         (body.size() > kMostRowsOfTinyIds || !AllMatch(body, 1, *kRating));
}

// As in a dump of a table: a key that never repeats, then two columns that look alike.
bool MayOpenWithKey(SampleRows body) {
  return body.size() >= kFewestKeyedRows && UsualShape(body, 0) != Shape::kWord &&
         !RepeatsValues(body, 0) && UsualShape(body, 1) == UsualShape(body, 2) &&
         !ThirdIsWeightOrTime(body);
}

bool ThirdColumnMayHoldIds(SampleRows body, char delimiter) {
  const Shape first = UsualShape(body, 0);
  const Shape second = UsualShape(body, 1);
  const Shape third = UsualShape(body, 2);
  if (third == Shape::kMissing) return false;
  if (MayOpenWithKey(body)) return true;
  if (ShareValues(body, 0, 1)) return false;
  if (first != second) return third == first || third == second;
  // Names that hold spaces, or a verb between the ids.
  return third == first && third != Shape::kNumber &&
         (delimiter == kSpaces || ShareValues(body, 0, 2) || ShareValues(body, 1, 2));
}

}  // namespace

absl::StatusOr<IdColumns> InferIdColumns(const Names& names, SampleRows body) {
  const size_t width = body.empty() ? names.size() : WidestRow(body);

  std::vector<size_t> candidates;
  for (size_t column = 0; column < std::min(width, names.size()); ++column) {
    const bool is_own_key = width == 2 && column == 0;
    if (is_own_key || (!IsAttributeName(names[column]) && !HoldsDatesOrFlags(body, column))) {
      candidates.push_back(column);
    }
  }
  std::vector<IdColumns> alike;
  for (size_t i = 1; i < candidates.size(); ++i) {
    const size_t left = candidates[i - 1];
    const size_t right = candidates[i];
    if (names[left] == names[right] || SharedStem(names[left], names[right])) {
      alike.push_back({left, right});
    } else if (SharedStem(names[right], names[left])) {
      alike.push_back({right, left});
    }
  }
  if (alike.size() == 1) return alike[0];
  if (candidates.size() == 2) return Orient(names, candidates[0], candidates[1]);
  return UnclearColumns(names);
}

absl::StatusOr<IdColumns> InferIdColumns(SampleRows body, char delimiter) {
  if (UsualShape(body, 0) == Shape::kDate || UsualShape(body, 1) == Shape::kDate ||
      ThirdColumnMayHoldIds(body, delimiter)) {
    return UnclearColumns(body[0].cells);
  }
  return IdColumns{};
}

}  // namespace mutuals::edgelist
