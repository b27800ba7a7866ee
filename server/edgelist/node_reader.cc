#include "server/edgelist/node_reader.h"

#include "server/edgelist/json_lines.h"
#include "server/edgelist/layout.h"
#include "server/edgelist/node_output.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {
namespace {

// Different values can end up as one of these, and would then match each other.
constexpr LazyRE2 kSpoiledValue = {R"(\d([.,]\d+)?E\+\d+|#[A-Z/0]+[!?]|####+)"};

// Whichever mark comes first in the header, since the id's name holds none.
char DelimiterOf(std::string_view header) {
  const size_t mark = header.find_first_of("\t,;|");
  return mark == std::string_view::npos ? ',' : header[mark];
}

bool IsBlankOrDecoration(std::string_view line) { return Trim(line).empty() || IsDecoration(line); }

class NodeTableReader {
 public:
  NodeTableReader(Lines& lines, const Line& first, NodeTable table, const ReadOptions& options)
      : lines_(lines),
        table_(table),
        options_(options),
        own_export_(first.text.starts_with(kNodeExportStart)),
        delimiter_(table == NodeTable::kIds ? ','
                                            : options.delimiter.value_or(DelimiterOf(first.text))),
        splitter_(delimiter_) {}

  absl::StatusOr<ReadSummary> Read(Line line, NodeSink sink) {
    RETURN_IF_ERROR(splitter_.Split(line, lines_));
    const uint64_t header_line = line.number;
    const std::string_view first = CellAt(splitter_.cells(), 0);
    has_header_ = options_.header.value_or(!options_.node_columns.empty() ||
                                           IsNodeIdName(first, /*any_id=*/true));
    RETURN_IF_ERROR(table_ == NodeTable::kIds ? TakeOneColumn(header_line)
                                              : TakeHeader(header_line));
    ASSIGN_OR_RETURN(NodeOutput output, NodeOutput::Create(names_, 0, table_, options_, sink));
    RETURN_IF_ERROR(CheckKeys(output, header_line));
    if (!has_header_) RETURN_IF_ERROR(AddRow(header_line, output));
    while (lines_.Next(line)) RETURN_IF_ERROR(ReadLine(line, output));
    RETURN_IF_ERROR(lines_.status());
    return output.Finish(fmt::format("ids in column {}, separated by {}, header on line {}",
                                     Quoted(names_[output.id_column()]), DelimiterName(delimiter_),
                                     header_line));
  }

 private:
  absl::Status TakeOneColumn(uint64_t line) {
    names_ = {std::string(CellAt(splitter_.cells(), 0))};
    if (splitter_.cells().size() == 1) return absl::OkStatus();
    return ErrorAt(line, "there must be one id on each line. Quote any id that holds a comma");
  }

  absl::Status TakeHeader(uint64_t line) {
    if (!has_header_ || splitter_.cells().empty()) {
      return ErrorAt(line,
                     "the file must begin with a header that names the id's column first, as in "
                     "node,{}. If {} is that header, pass --header",
                     table_ == NodeTable::kLabels ? "age,country" : kSuggestibleColumn,
                     Quoted(splitter_.last_line()));
    }
    std::string storage;
    for (const std::string_view cell : splitter_.cells()) {
      names_.emplace_back(own_export_ ? RemoveFormulaGuards(cell, storage) : cell);
    }
    if (own_export_ || !options_.node_columns.empty() || table_ != NodeTable::kLabels) {
      return absl::OkStatus();
    }
    if (FamiliarIdColumns(names_).empty()) return absl::OkStatus();
    return ErrorAt(line,
                   "the header seems to name pairs, not labels. If it is right, choose the id and "
                   "the keys with --columns");
  }

  absl::Status CheckKeys(const NodeOutput& output, uint64_t line) const {
    std::set<std::string_view> keys;
    for (size_t column = 0; column < names_.size(); ++column) {
      if (!output.Takes(column)) continue;
      if (names_[column].empty()) return ErrorAt(line, "column {} has no name", column + 1);
      if (!keys.insert(names_[column]).second) {
        return ErrorAt(line, "more than one column is named {}", Quoted(names_[column]));
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadLine(Line line, NodeOutput& output) {
    DropByteOrderMark(line.text);  // An export quotes an id that begins with one.
    if (IsBlankOrDecoration(line.text)) return absl::OkStatus();
    if (CommentText(line.text) && options_.comments != false) {
      if (!options_.comments && line.text.find(delimiter_) != std::string_view::npos) {
        return ErrorAt(line.number,
                       "cannot tell whether {} is a comment or a row. Pass --comments or "
                       "--no-comments",
                       Quoted(line.text));
      }
      output.CountComment();
      return absl::OkStatus();
    }
    if (own_export_ && line.text.starts_with(kNodeExportStart)) {
      return ErrorAt(line.number, "another export begins here. Import each file by itself");
    }
    RETURN_IF_ERROR(splitter_.Split(line, lines_));
    const bool repeats_header =
        has_header_ && !own_export_ && std::ranges::equal(splitter_.cells(), names_);
    if (splitter_.cells().empty() || repeats_header) return absl::OkStatus();
    return AddRow(line.number, output);
  }

  absl::Status AddRow(uint64_t line, NodeOutput& output) {
    const Cells row = splitter_.cells();
    // A short row would remove the labels that it lacks.
    if (row.size() > names_.size() || splitter_.written_cells() < names_.size()) {
      return ErrorAt(line, "the row has {} columns, and the first had {}{}",
                     splitter_.written_cells(), names_.size(),
                     row.size() > names_.size() ? ". Quote any cell that holds the delimiter" : "");
    }
    if (!output.Accept(row)) return absl::OkStatus();
    unguarded_.resize(names_.size());
    const auto text_at = [&](size_t column) {
      const std::string_view cell = CellAt(row, column);
      return own_export_ ? RemoveFormulaGuards(cell, unguarded_[column]) : cell;
    };
    const std::string_view id = text_at(output.id_column());
    if (!own_export_ && !options_.verbatim) {
      among_numbers_ |= IsDigits(id) || IsPlainNumber(id);
      if (const auto sign = SignOfDamage(id, splitter_.last_line(), among_numbers_)) {
        return ErrorAt(
            line,
            "the id {} looks like {}. Correct the file, or pass --verbatim if the id is right",
            Quoted(id), *sign);
      }
    }
    cells_.clear();
    for (size_t column = 0; column < names_.size(); ++column) {
      if (!output.Takes(column)) continue;
      const std::string_view value = text_at(column);
      // In quotes it is text, as it is to PostgreSQL.
      const bool is_null = !options_.verbatim && IsNull(value) && !splitter_.WasQuoted(column);
      if (!own_export_ && !options_.verbatim && Matches(value, kSpoiledValue)) {
        return ErrorAt(line,
                       "the value {} looks spoiled by a spreadsheet. Correct the file, or pass "
                       "--verbatim if the value is right",
                       Quoted(value));
      }
      cells_.push_back({names_[column], is_null ? std::string_view() : value});
    }
    return output.Add({id, cells_}, line);
  }

  Lines& lines_;
  const NodeTable table_;
  const ReadOptions& options_;
  const bool own_export_;
  const char delimiter_;
  RowSplitter splitter_;
  Names names_;
  bool has_header_ = false;
  bool among_numbers_ = false;
  std::vector<std::string> unguarded_;
  std::vector<NodeRow::Cell> cells_;
};

}  // namespace

absl::StatusOr<ReadSummary> ReadNodes(FILE* file, NodeTable table, const ReadOptions& options,
                                      NodeSink sink) {
  ASSIGN_OR_RETURN(Lines lines, OpenList(file, options));
  if (!options.delimiter && LooksLikeJson(lines)) return ReadJsonNodes(lines, table, options, sink);
  for (Line line; lines.Next(line);) {
    if (IsBlankOrDecoration(line.text)) continue;
    if (CommentText(line.text) && options.comments != false) continue;
    return NodeTableReader(lines, line, table, options).Read(line, sink);
  }
  RETURN_IF_ERROR(lines.status());
  return ReadSummary{.layout = "an empty file"};
}

}  // namespace mutuals::edgelist
