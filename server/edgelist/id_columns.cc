#include "server/edgelist/id_columns.h"

#include <algorithm>

#include <absl/strings/numbers.h>

#include "server/edgelist/rows.h"

namespace mutuals::edgelist {
namespace {

// A short path, 1-2, 2-3, 3-4, counts upwards too.
constexpr size_t kFewestNumberedRows = 10;

size_t LongestCell(SampleRows rows, size_t column) {
  size_t length = 0;
  for (const SampleRow& row : rows) length = std::max(length, row.cell(column).size());
  return length;
}

bool CountsUpwards(SampleRows rows, size_t column) {
  uint64_t previous = 0;
  for (const SampleRow& row : rows) {
    uint64_t number = 0;
    if (!absl::SimpleAtoi(std::string(row.cell(column)), &number)) return false;
    if (&row != rows.data() && number != previous + 1) return false;
    previous = number;
  }
  return true;
}

// As in a dump of a table with a key of its own: a row number, then two columns that look alike.
bool OpensWithRowNumbers(SampleRows body) {
  return body.size() >= kFewestNumberedRows && CountsUpwards(body, 0) && !CountsUpwards(body, 1) &&
         IsDigits(body[0].cell(2)) && LongestCell(body, 1) == LongestCell(body, 2);
}

bool ThirdColumnMayHoldIds(SampleRows body, char delimiter) {
  const Shape first = UsualShape(body, 0);
  const Shape second = UsualShape(body, 1);
  const Shape third = UsualShape(body, 2);
  if (third == Shape::kMissing) return false;
  if (OpensWithRowNumbers(body)) return true;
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
    if (is_own_key ||
        (!IsAttributeName(names[column]) && UsualShape(body, column) != Shape::kDate)) {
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
  if (candidates.size() == 2) return IdColumns{candidates[0], candidates[1]};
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
