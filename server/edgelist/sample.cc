#include "server/edgelist/sample.h"

#include <map>

#include "server/edgelist/rows.h"

namespace mutuals::edgelist {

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

}  // namespace mutuals::edgelist
