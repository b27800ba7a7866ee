#include "server/edgelist/layout.h"

#include <absl/strings/numbers.h>
#include <algorithm>

#include "server/edgelist/node_table.h"
#include "server/edgelist/time_column.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {
namespace {

// What a first line can declare. `% sym` is KONECT's.
constexpr LazyRE2 kMatrixMarket = {R"((?i)%%?MatrixMarket\b.*)"};
constexpr LazyRE2 kSparseMatrix = {R"((?i)\S+\s+matrix\s+coordinate\b.*)"};
constexpr LazyRE2 kSymmetric = {R"((?i)(%%?MatrixMarket.*(symmetric|hermitian)|% sym\b).*)"};
constexpr LazyRE2 kExcelSeparator = {R"(sep=[\t,;|])"};

absl::Status InferMatrix(const Lines& lines, const Line& banner, Layout& layout) {
  if (!Matches(banner.text, kSparseMatrix)) {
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
SampleRow HeaderInComment(const Sample& sample, const ReadOptions& options) {
  const std::optional<SampleRow>& comment = sample.last_comment;
  if (!comment || comment->cells.size() != sample.rows[0].cells.size()) return {};
  const bool names_ids = HasFamiliarIds(comment->cells, options.relation) ||
                         (!options.source_column.empty() && !IsDigits(options.source_column));
  return names_ids ? *comment : SampleRow();
}

absl::Status InferTable(const Sample& sample, const ReadOptions& options, Layout& layout) {
  layout.delimiter = sample.delimiter;
  if (sample.rows.empty()) {
    if (!sample.last_comment || options.comments) return absl::OkStatus();
    return Error(Code::kInvalidArgument,
                 "found only comments. If the ids begin with # or %, pass --no-comments");
  }
  if (options.source_column.empty() && options.header != false && !options.force_relation) {
    const SampleRow& top = sample.rows[0];
    RETURN_IF_ERROR(
        RefuseNodeTable(top.cells, top.text.starts_with(kNodeExportStart), options.relation));
  }
  SampleRows body = sample.rows;
  ASSIGN_OR_RETURN(const std::optional<Header> header, FindHeader(sample, options));
  const SampleRow& first = body[header ? header->index : 0];
  if (header) {
    body = body.subspan(header->index + 1);
    layout.header = first;
  } else if (!options.header) {
    layout.header = HeaderInComment(sample, options);
  }
  const Names& names = layout.header.cells;
  layout.last_preamble_line = std::max(layout.last_preamble_line, layout.header.last_line);
  layout.width = std::max<size_t>(names.empty() ? first.cells.size() : names.size(), 2);
  layout.written_width = body.empty() ? 0 : body[0].written_cells;
  ASSIGN_OR_RETURN(layout.ids, ChooseIdColumns(names, body, options));
  const bool is_assumed_pair = names.empty() && !options.header && MayBeHeader(first, layout.ids);
  if (is_assumed_pair || (header && !header->is_certain)) {
    layout.first_row_check.emplace(first, header.has_value(), layout.ids);
  }
  if (names.empty()) layout.unnamed_time_column = FindUnnamedTimeColumn(body, layout.ids);
  layout.opens_with_numbers = UsualShape(body, 0) == Shape::kNumber;
  layout.coded_ids = UsualShape(body, layout.ids.source) != Shape::kWord &&
                     UsualShape(body, layout.ids.target) != Shape::kWord;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Layout> InferLayout(const Lines& lines, ReadOptions options) {
  Layout layout;
  Lines after_first = lines.Preview();
  Line first;
  after_first.Next(first);
  layout.symmetric = Matches(first.text, kSymmetric);

  const std::optional<graph::Relation> exported = ExportedRelation(first.text);
  if (exported) {
    layout.own_export = true;
    options.delimiter = ',';
    options.header = true;
  } else if (Matches(first.text, kExcelSeparator)) {
    layout.last_preamble_line = first.number;
    options.delimiter = first.text.back();
  }

  if (Matches(first.text, kMatrixMarket)) {
    RETURN_IF_ERROR(InferMatrix(lines, first, layout));
    ASSIGN_OR_RETURN(layout.ids, ChooseIdColumns({}, {}, options));
  } else {
    const Lines& table = layout.last_preamble_line == 0 ? lines : after_first;
    const bool has_comments = options.comments.value_or(true);
    ASSIGN_OR_RETURN(const Sample sample, options.delimiter
                                              ? TakeSample(table, *options.delimiter, has_comments)
                                              : SampleWithBestDelimiter(table, has_comments));
    RETURN_IF_ERROR(InferTable(sample, options, layout));
  }

  if (exported) layout.ids.relation = exported;
  return layout;
}

std::string Layout::Describe() const {
  if (declared_rows) return symmetric ? "symmetric Matrix Market" : "Matrix Market";
  const auto column = [&](size_t index) {
    return header.cell(index).empty() ? std::to_string(index + 1) : Quoted(header.cell(index));
  };
  return fmt::format("columns {} and {}, separated by {}, {}", column(ids.source),
                     column(ids.target), DelimiterName(delimiter),
                     header.line > 0 ? fmt::format("header on line {}", header.line) : "no header");
}

}  // namespace mutuals::edgelist
