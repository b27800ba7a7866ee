#include "server/edgelist/table.h"

#include <algorithm>

#include "server/edgelist/formula_guard.h"
#include "server/edgelist/header.h"
#include "server/edgelist/layout.h"
#include "server/edgelist/pair_output.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {
namespace {

class TableReader {
 public:
  TableReader(Lines& lines, const Layout& layout, const ReadOptions& options, PairSink sink)
      : lines_(lines),
        layout_(layout),
        options_(options),
        output_(sink, layout.symmetric && options.directed),
        splitter_(layout.delimiter),
        needed_cells_(
            1 + std::max({layout.ids.source, layout.ids.target, layout.time_column.value_or(0)})),
        checks_damage_(!layout.own_export && !options.verbatim),
        header_in_doubt_(layout.doubtful_row.has_value()) {}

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
    if (header_in_doubt_) return UnclearHeader(*layout_.doubtful_row);
    return output_.Finish(Describe(layout_));
  }

 private:
  absl::Status ReadAnyLine(Line line) {
    if (!layout_.own_export) DropByteOrderMark(line.text);  // In an export it is part of an id.
    if (const auto comment = CommentText(line.text); comment && options_.comments != false) {
      if (InBody()) output_.CountComment();
      return CheckComment(line, *comment);
    }
    if (IsDecoration(line.text) || RepeatsHeaderLine(line.text)) return absl::OkStatus();
    if (const std::optional<Relation> exported = ExportedRelation(line.text);
        exported && InBody()) {
      return ErrorAt(line.number, "an export of {} begins here. Import each file by itself",
                     NamesOf(*exported).plural);
    }
    return ReadRow(line);
  }

  absl::Status ReadRow(const Line& line) {
    RETURN_IF_ERROR(splitter_.Split(line, lines_));
    const std::vector<std::string_view>& cells = splitter_.cells();
    if (cells.empty() || RepeatsHeaderCells(cells)) return absl::OkStatus();
    if (cells.size() != layout_.width || cells.size() < needed_cells_) {
      RETURN_IF_ERROR(CheckOddWidth(line));
    }
    Pair pair{cells[layout_.ids.source], cells[layout_.ids.target]};
    if (layout_.own_export) {
      pair.source = RemoveFormulaGuards(pair.source, unguarded_source_);
      pair.target = RemoveFormulaGuards(pair.target, unguarded_target_);
    }
    if (checks_damage_ && !(IsDigits(pair.source) && IsDigits(pair.target))) {
      RETURN_IF_ERROR(CheckDamage(pair.source, line));
      RETURN_IF_ERROR(CheckDamage(pair.target, line));
    }
    if (layout_.time_column) {
      ASSIGN_OR_RETURN(pair.time, ReadTime(cells[*layout_.time_column], line.number));
    }
    if (header_in_doubt_ && rows_ > 0 && (InFirstRow(pair.source) || InFirstRow(pair.target))) {
      header_in_doubt_ = false;
    }
    ++rows_;
    return output_.Add(pair, line.number);
  }

  bool InFirstRow(std::string_view id) const {
    return id == layout_.doubtful_row->cell(0) || id == layout_.doubtful_row->cell(1);
  }

  bool InBody() const { return rows_ > 0 || layout_.header; }

  // Files that were joined end to end have the header again. In an export only the quotes tell it
  // from a pair; in other files they may differ.
  bool RepeatsHeaderLine(std::string_view text) const {
    DropByteOrderMark(text);
    return layout_.header && text == layout_.header->text;
  }
  bool RepeatsHeaderCells(const std::vector<std::string_view>& cells) const {
    return layout_.header && !layout_.own_export &&
           std::ranges::equal(cells, layout_.header->cells);
  }

  // A row of another width may have lost its end, or have a delimiter inside an id.
  absl::Status CheckOddWidth(const Line& line) const {
    const std::vector<std::string_view>& cells = splitter_.cells();
    if (cells.size() < needed_cells_) {
      return ErrorAt(
          line.number, "column {} is empty or missing in the row that begins {}{}", needed_cells_,
          Quoted(cells[0]),
          rows_ == 0 ? ". If this is no row of data, see --skip-lines and --delimiter" : "");
    }
    if (line.ending.empty() && splitter_.written_cells() < layout_.width) {
      return ErrorAt(line.number, "the last row has {} of {} columns; the file may be cut short",
                     cells.size(), layout_.width);
    }
    if (IsDigits(options_.source_column) || HasOptionalCells()) return absl::OkStatus();
    if (layout_.header && rows_ == 0 && cells.size() == layout_.width + 1) {
      return ErrorAt(line.number,
                     "the row has {} columns, and the header {}. Quote any id that holds the "
                     "delimiter. If the first column has no name, as R's row names do, pass "
                     "--columns {},{}; if the last has none, --columns {},{}",
                     cells.size(), layout_.width, layout_.ids.source + 2, layout_.ids.target + 2,
                     layout_.ids.source + 1, layout_.ids.target + 1);
    }
    return ErrorAt(line.number,
                   "the row has {} columns, and the first had {}. Quote any id that holds the "
                   "delimiter, or take the ids by position with --columns {},{}",
                   cells.size(), layout_.width, layout_.ids.source + 1, layout_.ids.target + 1);
  }

  bool HasOptionalCells() const {
    const std::vector<std::string_view>& cells = splitter_.cells();
    if (layout_.header) return cells.size() < layout_.width;
    if (splitter_.written_cells() == layout_.written_width) return true;
    // A weight that only some rows have. Anything more could be an adjacency list.
    return std::max(cells.size(), layout_.width) == 3 &&
           (cells.size() == 2 || ShapeOf(cells[2]) == Shape::kNumber);
  }

  absl::Status CheckDamage(std::string_view id, const Line& line) const {
    std::optional<std::string_view> sign = SignOfDamage(id);
    if (!sign && (layout_.coded_ids || (IsNullMark(id) && !splitter_.IsQuoted(id)))) {
      sign = SignOfDamageAmongCodes(id);
    }
    if (!sign) return absl::OkStatus();
    return ErrorAt(
        line.number,
        "the id {} looks like {}. Correct the file, or pass --verbatim if the id is right",
        Quoted(id), *sign);
  }

  bool FitsAsRow() const {
    const size_t width = splitter_.cells().size();
    return width >= needed_cells_ && (width == layout_.width || HasOptionalCells());
  }

  // `#rust,ana` may be a row that was commented out, or a pair whose first id is a hashtag.
  absl::Status CheckComment(const Line& line, std::string_view comment) {
    if (options_.comments || layout_.declared_rows) return absl::OkStatus();
    // Above the table, or where a space ends the cell, a mark that stands apart opens prose.
    const bool mark_stands_apart = comment.find_first_not_of(Trim(line.text)[0]) >=
                                   std::min(comment.find_first_of(" \t"), comment.size());
    if (mark_stands_apart && (!InBody() || layout_.delimiter == kSpaces)) return absl::OkStatus();
    Lines nothing;
    if (!splitter_.Split(line, nothing).ok() || !FitsAsRow()) return absl::OkStatus();
    if (layout_.opens_with_numbers) {  // Then it is a comment, unless it is a formula's #N/A.
      const std::string_view first = splitter_.cells()[0];
      return checks_damage_ && ShapeOf(first) == Shape::kMissing ? CheckDamage(first, line)
                                                                 : absl::OkStatus();
    }
    return ErrorAt(
        line.number,
        "cannot tell whether {} is a comment or a pair. Pass --comments or --no-comments",
        Quoted(line.text));
  }

  Lines& lines_;
  const Layout& layout_;
  const ReadOptions& options_;
  PairOutput output_;
  RowSplitter splitter_;
  const size_t needed_cells_;
  const bool checks_damage_;
  bool header_in_doubt_;
  uint64_t rows_ = 0;
  std::string unguarded_source_;
  std::string unguarded_target_;
};

}  // namespace

absl::StatusOr<ReadSummary> ReadTable(Lines& lines, const ReadOptions& options, PairSink sink) {
  ASSIGN_OR_RETURN(const Layout layout, InferLayout(lines, options));
  return TableReader(lines, layout, options, sink).Read();
}

}  // namespace mutuals::edgelist
