#include "server/edgelist/sample.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "server/edgelist/rows.h"

namespace mutuals::edgelist {
namespace {

// Enough rows for data to outvote any title, and for ids to come round again.
constexpr size_t kSampleRows = 200;
constexpr size_t kTopRows = 20;

constexpr LazyRE2 kFlag = {"(?i)t|f|true|false|yes|no"};

std::set<std::string_view> ValuesOf(SampleRows rows, size_t column) {
  std::set<std::string_view> values;
  for (const SampleRow& row : rows) values.insert(row.cell(column));
  return values;
}

}  // namespace

SampleRows Sample::top() const { return SampleRows(rows).first(std::min(rows.size(), kTopRows)); }

absl::StatusOr<Sample> TakeSample(const Lines& lines, char delimiter, bool has_comments) {
  Sample sample{delimiter};
  Lines preview = lines.Preview();
  RowSplitter splitter(delimiter);
  const auto split = [&](const Line& line, Lines& rest) -> std::optional<SampleRow> {
    SampleRow row{line.number, line.number, std::string(line.text)};
    if (!splitter.Split(line, rest).ok()) return row;
    if (splitter.cells().empty()) return std::nullopt;
    row.last_line = std::max(line.number, rest.number());
    row.written_cells = splitter.written_cells();
    row.cells.assign(splitter.cells().begin(), splitter.cells().end());
    return row;
  };
  for (Line line; sample.rows.size() < kSampleRows && preview.Next(line);) {
    DropByteOrderMark(line.text);
    if (IsDecoration(line.text)) continue;
    if (const auto comment = CommentText(line.text); comment && has_comments) {
      if (!sample.rows.empty()) continue;
      Lines nothing;
      sample.last_comment = split({*comment, line.ending, line.number}, nothing);
    } else if (std::optional<SampleRow> row = split(line, preview)) {
      sample.rows.push_back(*std::move(row));
    }
  }
  RETURN_IF_ERROR(preview.status());
  return sample;
}

size_t WidestRow(SampleRows rows) {
  size_t width = 0;
  for (const SampleRow& row : rows) width = std::max(width, row.cells.size());
  return width;
}

Shape UsualShape(SampleRows rows, size_t column) {
  std::map<Shape, size_t> counts;
  size_t present = 0;
  for (const SampleRow& row : rows) {
    if (const Shape shape = ShapeOf(row.cell(column)); shape != Shape::kMissing) {
      ++counts[shape];
      ++present;
    }
  }
  for (const auto& [shape, count] : counts) {
    if (2 * count > present) return shape;
  }
  return Shape::kMissing;
}

bool AllMatch(SampleRows rows, size_t column, const RE2& pattern) {
  return std::all_of(rows.begin(), rows.end(), [&](const SampleRow& row) {
    return RE2::FullMatch(std::string(row.cell(column)), pattern);
  });
}

bool HoldsDatesOrFlags(SampleRows rows, size_t column) {
  return !rows.empty() &&
         (UsualShape(rows, column) == Shape::kDate || AllMatch(rows, column, *kFlag));
}

bool RepeatsValues(SampleRows rows, size_t column) {
  return ValuesOf(rows, column).size() < rows.size();
}

bool ShareValues(SampleRows rows, size_t column, size_t other) {
  std::set<std::string_view> values = ValuesOf(rows, column);
  values.erase("");
  return std::any_of(rows.begin(), rows.end(),
                     [&](const SampleRow& row) { return values.contains(row.cell(other)); });
}

}  // namespace mutuals::edgelist
