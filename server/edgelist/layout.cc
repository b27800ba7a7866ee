#include "server/edgelist/layout.h"

#include <re2/re2.h>

#include <algorithm>

#include <absl/strings/numbers.h>

#include "server/edgelist/delimiter.h"
#include "server/edgelist/header.h"
#include "server/edgelist/id_columns.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {
namespace {

// What a first line can declare.
constexpr LazyRE2 kMatrixMarket = {R"((?i)%%?MatrixMarket\b)"};
constexpr LazyRE2 kSparseMatrix = {R"((?i)\S+\s+matrix\s+coordinate\b)"};
constexpr LazyRE2 kSymmetric = {R"((?i)%%?MatrixMarket.*(symmetric|hermitian)|% sym\b)"};  // KONECT
constexpr LazyRE2 kExcelSeparator = {R"(sep=([\t,;|])$)"};

template <typename... Captures>
bool Opens(const Line& line, const LazyRE2& pattern, Captures... captures) {
  re2::StringPiece text(line.text.data(), line.text.size());
  return RE2::Consume(&text, *pattern, captures...);
}

absl::Status InferMatrix(const Lines& lines, const Line& banner, Layout& layout) {
  if (!Opens(banner, kSparseMatrix)) {
    return ErrorAt(banner.number, "only Matrix Market's coordinate format lists pairs");
  }
  ASSIGN_OR_RETURN(const Sample sample, TakeSample(lines, kSpaces, /*has_comments=*/true));
  const SampleRow size = sample.rows.empty() ? SampleRow{banner.number} : sample.rows[0];
  uint64_t entries = 0;
  if (size.cells.size() != 3 || !absl::SimpleAtoi(size.cells[2], &entries)) {
    return ErrorAt(size.line, "Matrix Market's size line, ROWS COLUMNS ENTRIES, is missing");
  }
  if (size.cells[0] != size.cells[1]) {
    return ErrorAt(size.line,
                   "the matrix is not square, so row 1 and column 1 are different things. To take "
                   "them for one node, pass --skip-lines {}",
                   size.line);
  }
  layout.last_preamble_line = size.line;
  layout.declared_rows = entries;
  if (sample.rows.size() > 1) layout.width = sample.rows[1].cells.size();
  return absl::OkStatus();
}

// SNAP and others put the header in a comment.
std::optional<SampleRow> HeaderInComment(const Sample& sample, const ReadOptions& options) {
  const std::optional<SampleRow>& comment = sample.last_comment;
  if (!comment || comment->cells.size() != sample.rows[0].cells.size()) return std::nullopt;
  const bool names_ids = !FamiliarIdColumns(comment->cells).empty() ||
                         (!options.source_column.empty() && !IsDigits(options.source_column));
  return names_ids ? comment : std::nullopt;
}

// Text above the data that does not line up with its columns.
bool IsMereTitle(const SampleRow& row, SampleRows body) {
  if (body.empty() || !FamiliarIdColumns(row.cells).empty()) return false;
  return row.cells.size() < 2 || (row.cells.size() > 2 && WidestRow(body) == 2);
}

// R's write.table numbers the rows, in quotes, and leaves that column out of the header.
bool OmitsRowNumbers(const SampleRow& header, SampleRows body) {
  size_t number = 0;
  return !body.empty() && std::all_of(body.begin(), body.end(), [&](const SampleRow& row) {
    return row.written_cells == header.written_cells + 1 &&
           row.text.starts_with(fmt::format("\"{}\"", ++number));
  });
}

absl::StatusOr<IdColumns> ChooseIdColumns(const Layout& layout, SampleRows body,
                                          const ReadOptions& options) {
  const Names names = layout.header ? layout.header->cells : Names();
  ASSIGN_OR_RETURN(const std::optional<IdColumns> named, NamedIdColumns(names, body, options));
  if (named) return *named;
  return layout.header ? InferIdColumns(names, body) : InferIdColumns(body, layout.delimiter);
}

bool HasCodedIds(SampleRows body, const IdColumns& ids) {
  size_t coded = 0;
  for (const SampleRow& row : body) {
    for (const size_t column : {ids.source, ids.target}) {
      coded += ShapeOf(row.cell(column)) != Shape::kWord;
    }
  }
  return coded > body.size();
}

absl::Status InferTable(const Sample& sample, const ReadOptions& options, Layout& layout) {
  layout.delimiter = sample.delimiter;
  if (sample.rows.empty()) {
    if (!sample.last_comment || options.comments) return absl::OkStatus();
    return Error(Code::kInvalidArgument,
                 "found only comments. If the ids begin with # or %, pass --no-comments");
  }
  SampleRows body = sample.rows;
  ASSIGN_OR_RETURN(const std::optional<size_t> header, FindHeader(sample, options));
  if (header) {
    const SampleRow& row = body[*header];
    body = body.subspan(*header + 1);
    layout.last_preamble_line = row.last_line;
    if (!options.source_column.empty() || !IsMereTitle(row, body)) layout.header = row;
    if (layout.header && OmitsRowNumbers(row, body)) {
      layout.header->cells.insert(layout.header->cells.begin(), "");
    }
  } else if (!options.header) {
    layout.header = HeaderInComment(sample, options);
    if (layout.header) layout.last_preamble_line = layout.header->last_line;
    if (!layout.header && MayBeHeader(sample)) layout.doubtful_row = body[0];
  }
  layout.width =
      std::max<size_t>(layout.header ? layout.header->cells.size() : body[0].cells.size(), 2);
  layout.written_width = body.empty() ? 0 : body[0].written_cells;
  ASSIGN_OR_RETURN(layout.ids, ChooseIdColumns(layout, body, options));
  layout.opens_with_numbers = UsualShape(body, 0) == Shape::kNumber;
  layout.coded_ids = HasCodedIds(body, layout.ids);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Layout> InferLayout(const Lines& lines, ReadOptions options) {
  Layout layout;
  Lines after_first = lines.Preview();
  Line first;
  after_first.Next(first);
  layout.symmetric = Opens(first, kSymmetric);

  const std::optional<Relation> exported = ExportedRelation(first.text);
  if (exported) {
    layout.own_export = true;
    options.delimiter = ',';
    options.header = true;
  } else if (char separator = 0; Opens(first, kExcelSeparator, &separator)) {
    layout.last_preamble_line = first.number;
    options.delimiter = separator;
  }

  if (Opens(first, kMatrixMarket)) {
    RETURN_IF_ERROR(InferMatrix(lines, first, layout));
    ASSIGN_OR_RETURN(const std::optional<IdColumns> chosen, NamedIdColumns({}, {}, options));
    layout.ids = chosen.value_or(IdColumns());
  } else {
    const Lines& table = layout.last_preamble_line == 0 ? lines : after_first;
    const bool has_comments = options.comments.value_or(true);
    ASSIGN_OR_RETURN(const Sample sample, options.delimiter
                                              ? TakeSample(table, *options.delimiter, has_comments)
                                              : SampleWithBestDelimiter(table, has_comments));
    RETURN_IF_ERROR(InferTable(sample, options, layout));
  }

  if (exported && options.source_column.empty()) layout.ids.relation = exported;
  RETURN_IF_ERROR(CheckRelation(layout.ids, options.relation));
  if (!options.time_column.empty()) {
    ASSIGN_OR_RETURN(layout.time_column, FindColumn(layout.header ? layout.header->cells : Names(),
                                                    options.time_column));
  }
  return layout;
}

std::string Describe(const Layout& layout) {
  if (layout.declared_rows) return layout.symmetric ? "symmetric Matrix Market" : "Matrix Market";
  const auto column = [&](size_t index) {
    const std::string_view name = layout.header ? layout.header->cell(index) : "";
    return name.empty() ? std::to_string(index + 1) : Quoted(name);
  };
  return fmt::format(
      "columns {} and {}, separated by {}, {}", column(layout.ids.source),
      column(layout.ids.target), DelimiterName(layout.delimiter),
      layout.header ? fmt::format("header on line {}", layout.header->line) : "no header");
}

}  // namespace mutuals::edgelist
