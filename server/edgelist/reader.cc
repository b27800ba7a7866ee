#include "server/edgelist/reader.h"

#include <algorithm>

#include "server/base/relations.h"
#include "server/edgelist/json_lines.h"
#include "server/edgelist/layout.h"
#include "server/edgelist/pair_output.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {
namespace {

// Reads delimited text or Matrix Market, holding each row to the layout of the first ones.
class TableReader {
 public:
  TableReader(Lines& lines, Layout& layout, const ReadOptions& options, PairOutput& output)
      : lines_(lines),
        layout_(layout),
        options_(options),
        output_(output),
        splitter_(layout_.delimiter),
        needed_cells_(1 + std::max(layout_.ids.source, layout_.ids.target)),
        checks_ids_(!layout_.own_export && !options.verbatim) {}

  absl::StatusOr<ReadSummary> Read() {
    lines_.SkipThrough(layout_.last_preamble_line);
    for (Line line; lines_.Next(line);) {
      const bool is_plainly_a_row = !line.text.empty() && IsDigit(line.text[0]);
      RETURN_IF_ERROR(is_plainly_a_row ? ReadRow(line) : ReadAnyLine(line));
    }
    RETURN_IF_ERROR(lines_.status());
    if (layout_.declared_rows.value_or(rows_) != rows_) {
      return ErrorAt(lines_.number(), "the file ends after {} entries, but its size line says {}",
                     rows_, *layout_.declared_rows);
    }
    if (layout_.first_row_check) RETURN_IF_ERROR(layout_.first_row_check->Finish());
    ASSIGN_OR_RETURN(ReadSummary summary, output_.Finish(layout_.Describe()));
    summary.is_blank = rows_ == 0 && layout_.header.cells.empty() && !layout_.declared_rows;
    return summary;
  }

 private:
  absl::Status ReadAnyLine(Line line) {
    if (!layout_.own_export) DropByteOrderMark(line.text);  // In an export it is part of an id.
    if (const auto comment = CommentText(line.text); comment && options_.comments != false) {
      if (InBody()) output_.CountComment();
      return CheckComment(line, *comment);
    }
    if (IsDecoration(line.text) || RepeatsHeaderLine(line.text)) return absl::OkStatus();
    if (const auto exported = ExportedRelation(line.text); exported && InBody()) {
      return ErrorAt(line.number, "an export of {} begins here. Import each file by itself",
                     InfoOf(*exported).plural);
    }
    return ReadRow(line);
  }

  absl::Status ReadRow(const Line& line) {
    RETURN_IF_ERROR(splitter_.Split(line, lines_));
    const Cells cells = splitter_.cells();
    if (cells.empty() || RepeatsHeaderCells(cells)) return absl::OkStatus();
    if (cells.size() != layout_.width) RETURN_IF_ERROR(CheckOddWidth(line));
    Pair pair{CellAt(cells, layout_.ids.source), CellAt(cells, layout_.ids.target)};
    if (layout_.first_row_check) layout_.first_row_check->Observe(pair.source, pair.target);
    ++rows_;
    if (!output_.Accept(cells)) return absl::OkStatus();
    if (cells.size() < needed_cells_) {
      return ErrorAt(
          line.number, "column {} is empty or missing in the row that begins {}{}", needed_cells_,
          Quoted(cells[0]),
          rows_ == 1 ? ". If this is no row of data, see --skip-lines and --delimiter" : "");
    }
    if (layout_.own_export) {
      pair.source = RemoveFormulaGuards(pair.source, unguarded_source_);
      pair.target = RemoveFormulaGuards(pair.target, unguarded_target_);
    } else if (checks_ids_ && !(IsDigits(pair.source) && IsDigits(pair.target))) {
      RETURN_IF_ERROR(CheckDamage(pair.source, line));
      RETURN_IF_ERROR(CheckDamage(pair.target, line));
      if (IsAnotherHeader(pair)) {
        return ErrorAt(line.number,
                       "{} and {} look like the header of another file. Import each file by "
                       "itself, or pass --verbatim if they are ids",
                       Quoted(pair.source), Quoted(pair.target));
      }
    }
    return output_.Add(pair, cells, line.number);
  }

  bool HasHeader() const { return !layout_.header.cells.empty(); }
  bool InBody() const { return rows_ > 0 || HasHeader(); }

  // Files that were joined end to end have the header again. In an export only the quotes tell it
  // from a pair; in other files they may differ.
  bool RepeatsHeaderLine(std::string_view text) const {
    DropByteOrderMark(text);
    return HasHeader() && text == layout_.header.text;
  }
  bool RepeatsHeaderCells(Cells cells) const {
    return !layout_.own_export && std::ranges::equal(cells, layout_.header.cells);
  }

  // Looking names up is slow, so where most ids are words only the first rows are checked.
  bool IsAnotherHeader(const Pair& pair) const {
    const auto is_word = [](std::string_view id) {
      return std::ranges::none_of(id, [](char c) { return IsDigit(c) || c == '@'; });
    };
    return (layout_.coded_ids || rows_ <= kSampleRows) && options_.header != false &&
           is_word(pair.source) && is_word(pair.target) &&
           IsCertainHeader({std::string(pair.source), std::string(pair.target)});
  }

  // A row of another width may have lost its end, or have a delimiter inside an id.
  absl::Status CheckOddWidth(const Line& line) const {
    const size_t width = splitter_.cells().size();
    if (line.ending.empty() && splitter_.written_cells() < layout_.width) {
      return ErrorAt(line.number, "the last row has {} of {} columns; the file may be cut short",
                     width, layout_.width);
    }
    if (width < needed_cells_ || IsDigits(options_.source_column) || HasOptionalCells()) {
      return absl::OkStatus();
    }
    const auto columns = [&](size_t shift) {
      return fmt::format("--columns {},{}", layout_.ids.source + shift, layout_.ids.target + shift);
    };
    const bool may_have_row_names = HasHeader() && rows_ == 0 && width == layout_.width + 1;
    return ErrorAt(
        line.number,
        "the row has {} columns, and the first had {}. Quote any id that holds the "
        "delimiter, or take the ids by position with {}{}",
        width, layout_.width, columns(1),
        may_have_row_names ? ", or " + columns(2) + " if the first column has no name" : "");
  }

  bool HasOptionalCells() const {
    const Cells cells = splitter_.cells();
    if (HasHeader()) return cells.size() < layout_.width;
    if (splitter_.written_cells() == layout_.written_width) return true;
    // A weight that only some rows have. Anything more could be an adjacency list.
    return std::max(cells.size(), layout_.width) == 3 &&
           (cells.size() == 2 || ShapeOf(cells[2]) == Shape::kNumber);
  }

  absl::Status CheckDamage(std::string_view id, const Line& line) const {
    const auto sign = SignOfDamage(id, splitter_.last_line(), layout_.coded_ids);
    if (!sign) return absl::OkStatus();
    return ErrorAt(
        line.number,
        "the id {} looks like {}. Correct the file, or pass --verbatim if the id is right",
        Quoted(id), *sign);
  }

  // `#rust,ana` may be a row that was commented out, or a pair whose first id is a hashtag.
  absl::Status CheckComment(const Line& line, std::string_view comment) {
    if (options_.comments || layout_.declared_rows) return absl::OkStatus();
    // Above the table, or where a space ends the cell, a mark that stands apart opens prose.
    const bool mark_stands_apart = comment.find_first_not_of(Trim(line.text)[0]) >=
                                   std::min(comment.find_first_of(" \t"), comment.size());
    if (mark_stands_apart && (!InBody() || layout_.delimiter == kSpaces)) return absl::OkStatus();
    Lines nothing;
    const size_t width = splitter_.Split(line, nothing).ok() ? splitter_.cells().size() : 0;
    const bool fits = width >= needed_cells_ && (width == layout_.width || HasOptionalCells());
    if (!fits) return absl::OkStatus();
    if (layout_.opens_with_numbers) {  // Then it is a comment, unless it is a formula's #N/A.
      const std::string_view first = splitter_.cells()[0];
      return checks_ids_ && ShapeOf(first) == Shape::kMissing ? CheckDamage(first, line)
                                                              : absl::OkStatus();
    }
    return ErrorAt(
        line.number,
        "cannot tell whether {} is a comment or a pair. Pass --comments or --no-comments",
        Quoted(line.text));
  }

  Lines& lines_;
  Layout& layout_;
  const ReadOptions& options_;
  PairOutput& output_;
  RowSplitter splitter_;
  const size_t needed_cells_;
  const bool checks_ids_;
  uint64_t rows_ = 0;
  std::string unguarded_source_;
  std::string unguarded_target_;
};

}  // namespace

absl::StatusOr<Lines> OpenList(FILE* file, const ReadOptions& options) {
  ASSIGN_OR_RETURN(Lines lines, Lines::Open(file));
  if (Line first; lines.Preview().Next(first) && first.text.starts_with(kIncompleteStart)) {
    return absl::DataLossError("the export that wrote this file did not finish; run it again");
  }
  lines.SkipThrough(options.skip_lines);
  return lines;
}

absl::StatusOr<ReadSummary> ReadPairs(FILE* file, const ReadOptions& options, PairSink sink) {
  ASSIGN_OR_RETURN(Lines lines, OpenList(file, options));
  if (!options.delimiter && LooksLikeJson(lines)) return ReadJsonLines(lines, options, sink);
  ASSIGN_OR_RETURN(Layout layout, InferLayout(lines, options));
  ASSIGN_OR_RETURN(PairOutput output,
                   PairOutput::Create(layout.header.cells, layout.ids, layout.unnamed_time_column,
                                      options, sink));
  if (layout.symmetric && options.directed) output.AddBothDirections();
  return TableReader(lines, layout, options, output).Read();
}

}  // namespace mutuals::edgelist
