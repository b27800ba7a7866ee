#include "server/edgelist/header.h"

#include <algorithm>

#include "server/edgelist/column_names.h"

namespace mutuals::edgelist {
namespace {

// Columns further right add little evidence, and a row may have very many.
constexpr size_t kJudgedColumns = 32;
// Shorter words are typical of small examples (a, bo, n1), and rare as column names.
constexpr size_t kShortestUnfamiliarName = 4;
constexpr size_t kMostRowsOfSmallExample = 10;

bool IsValue(Shape shape) { return shape == Shape::kNumber || shape == Shape::kDate; }
bool IsText(Shape shape) { return shape == Shape::kWord || shape == Shape::kCode; }

template <typename Test>
bool AnyCell(SampleRows rows, Test test) {
  return std::any_of(rows.begin(), rows.end(), [&](const SampleRow& row) {
    return std::any_of(row.cells.begin(), row.cells.end(), test);
  });
}

// Whether ids like these two are in `rows`: user1 and user2 are no header above user3.
bool ComeAgain(std::string_view source, std::string_view target, SampleRows rows) {
  const std::optional<std::string> stem = SharedStem(source, target);
  return AnyCell(rows, [&](const std::string& cell) {
    return stem ? HasStem(cell, *stem) : !cell.empty() && (cell == source || cell == target);
  });
}

// The rows after row `index`, up to any repeat of it, as files joined end to end have.
SampleRows Below(const Sample& sample, size_t index) {
  const auto first = sample.rows.begin() + index + 1;
  return {first, std::find_if(first, sample.rows.end(), [&](const SampleRow& row) {
            return row.cells == sample.rows[index].cells;
          })};
}

bool HasChosenNames(const SampleRow& row, const ReadOptions& options) {
  for (const std::string& column :
       {options.source_column, options.target_column, options.time_column}) {
    if (!column.empty() && !IsDigits(column) && FindColumn(row.cells, column).ok()) return true;
  }
  return false;
}

bool HasFamiliarNames(const Sample& sample, size_t index) {
  const SampleRow& row = sample.rows[index];
  const std::vector<IdColumns> familiar = FamiliarIdColumns(row.cells);
  if (familiar.empty()) return false;
  const std::string_view source = row.cell(familiar[0].source);
  const std::string_view target = row.cell(familiar[0].target);
  if (!SharedStem(source, target)) return true;
  return !ComeAgain(source, target, Below(sample, index)) &&
         !ComeAgain(source, target, SampleRows(sample.rows).first(index));
}

// pandas numbers the columns that have no names.
bool NumbersColumns(const SampleRow& row, size_t first) {
  return row.cell(first) == "0" && row.cell(first + 1) == "1";
}

// The last row before the columns of numbers or dates begin, provided that it is all text.
std::optional<size_t> TextAboveValues(const Sample& sample) {
  const SampleRows lower_half = SampleRows(sample.rows).subspan(sample.rows.size() / 2);
  std::vector<size_t> value_columns;
  for (size_t column = 0; column < kJudgedColumns; ++column) {
    if (IsValue(UsualShape(lower_half, column))) value_columns.push_back(column);
  }
  if (value_columns.empty()) return std::nullopt;

  const auto is_data = [&](const SampleRow& row) {
    return std::all_of(value_columns.begin(), value_columns.end(),
                       [&](size_t column) { return !IsText(ShapeOf(row.cell(column))); }) &&
           !row.cell(1).empty();
  };
  const SampleRows top = sample.top();
  const size_t first_data = std::find_if(top.begin(), top.end(), is_data) - top.begin();
  if (first_data == 0 || first_data == top.size()) return std::nullopt;
  const SampleRow& row = top[first_data - 1];
  if (row.cells.empty() ||
      AnyCell({&row, 1}, [](const std::string& cell) { return IsValue(ShapeOf(cell)); }) ||
      ComeAgain(row.cell(0), row.cell(1), Below(sample, first_data - 1))) {
    return std::nullopt;
  }
  // Ids may be of mixed kinds, so a word above numbers in just one of their columns proves little.
  const size_t column = value_columns.back();
  if (value_columns.size() == 1 && column < 2 && !IsAttributeName(row.cell(column))) return {};
  return first_data - 1;
}

// A title is dropped, so it must not be something that could be a pair.
absl::Status CheckTitle(const Sample& sample, size_t header) {
  const SampleRows body = Below(sample, header);
  for (size_t index = 0; index < header; ++index) {
    const SampleRow& row = sample.rows[index];
    const auto fits = [&](size_t column) {
      const Shape shape = ShapeOf(row.cell(column));
      return shape != Shape::kMissing && IsValue(shape) == IsValue(UsualShape(body, column));
    };
    const bool set_apart = sample.rows[header].line - row.line > header - index;
    if (!set_apart && row.cells.size() == sample.rows[header].cells.size() && fits(0) && fits(1)) {
      return ErrorAt(row.line,
                     "cannot tell whether {} is a title or a pair. If the header is on line {}, "
                     "pass --skip-lines {}; if there is none, --no-header",
                     Quoted(row.text), sample.rows[header].line, sample.rows[header].line - 1);
    }
  }
  return absl::OkStatus();
}

std::optional<size_t> InferHeader(const Sample& sample, const ReadOptions& options) {
  for (size_t index = 0; index < sample.top().size(); ++index) {
    if (HasChosenNames(sample.rows[index], options)) return index;
  }
  for (size_t index = 0; index < sample.top().size(); ++index) {
    if (HasFamiliarNames(sample, index)) return index;
  }
  const SampleRow& first = sample.rows.front();
  if (first.cell(0).empty() && NumbersColumns(first, 1)) return 0;
  if (const std::optional<size_t> index = TextAboveValues(sample)) return index;
  if (EndsLikeIdName(first.cell(0)) && EndsLikeIdName(first.cell(1)) &&
      !AnyCell(Below(sample, 0), EndsLikeIdName)) {
    return 0;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::optional<size_t>> FindHeader(const Sample& sample, const ReadOptions& options) {
  if (options.header) return *options.header ? std::optional<size_t>(0) : std::nullopt;
  const std::optional<size_t> header = InferHeader(sample, options);
  if (!header) return header;
  const SampleRow& row = sample.rows[*header];
  if (sample.rows.size() == 1 && SharedStem(row.cell(0), row.cell(1))) return UnclearHeader(row);
  RETURN_IF_ERROR(CheckTitle(sample, *header));
  return header;
}

bool MayBeHeader(const Sample& sample) {
  const std::string_view source = sample.rows.front().cell(0);
  const std::string_view target = sample.rows.front().cell(1);
  const SampleRows body = Below(sample, 0);
  if (ComeAgain(source, target, body)) return false;
  if (SharedStem(source, target)) return source.size() >= kShortestUnfamiliarName;
  if (NumbersColumns(sample.rows.front(), 0)) return IsText(UsualShape(body, 0));
  if (body.empty() || ShapeOf(source) != Shape::kWord || ShapeOf(target) != Shape::kWord)
    return false;
  if (UsualShape(body, 0) != Shape::kWord || UsualShape(body, 1) != Shape::kWord) return true;
  const auto is_letter = [](std::string_view cell) { return cell.size() == 1; };
  if (is_letter(source) && is_letter(target)) return !AnyCell(body, is_letter);  // As in u,v.
  // Words above words: being alone marks the first row out only if other ids do come again.
  return (std::min(source.size(), target.size()) >= kShortestUnfamiliarName ||
          body.size() > kMostRowsOfSmallExample) &&
         (ShareValues(body, 0, 1) || RepeatsValues(body, 0) || RepeatsValues(body, 1));
}

absl::Status UnclearHeader(const SampleRow& row) {
  return ErrorAt(row.line,
                 "cannot tell whether {} is a header or a pair. Pass --header or --no-header",
                 Quoted(row.text));
}

}  // namespace mutuals::edgelist
