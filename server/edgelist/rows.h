// Splits lines into cells, given the delimiter. A row with a quoted cell goes through libcsv, and
// may span lines. The others, which are nearly all, need only absl::StrSplit, which copies nothing.
// Not thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/status.h"
#include "server/edgelist/cells.h"
#include "server/edgelist/lines.h"

struct csv_parser;

namespace mutuals::edgelist {

// As a delimiter: any run of spaces and tabs.
inline constexpr char kSpaces = ' ';

// If `line` is a comment, what follows its mark.
std::optional<std::string_view> CommentText(std::string_view line);

// Whether `line` is what a database client draws around its rows: `---+---`, or `(40 rows)`.
bool IsDecoration(std::string_view line);

class RowSplitter {
 public:
  explicit RowSplitter(char delimiter);
  ~RowSplitter();

  // Splits the row that begins at `first`, taking its further lines, if any, from `rest`.
  absl::Status Split(const Line& first, Lines& rest);

  // Valid until the next line is read. Unquoted cells are trimmed, and empty ones at the end are
  // dropped. With kSpaces, so is a tail that opens with `#` or `{` after the second cell: a remark,
  // or the attributes that NetworkX writes.
  Cells cells() const { return cells_; }
  // How many cells the row had before the empty ones were dropped.
  size_t written_cells() const { return written_cells_; }
  // Whether that one of cells() was written in quotes.
  bool WasQuoted(size_t column) const;
  // Nearly always the row's only one.
  std::string_view last_line() const { return last_line_; }

 private:
  // Gives up, returning false, at a quoted cell.
  bool SplitUnquoted(std::string_view text);
  absl::Status ParseQuoted(Line line, Lines& rest);

  const char delimiter_;
  std::vector<std::string_view> cells_;
  size_t written_cells_ = 0;
  std::string_view last_line_;

  std::unique_ptr<csv_parser> parser_;
  std::string quoted_row_;   // As written. Empty unless libcsv split the row.
  std::string parsed_text_;  // The cells that libcsv gave, end to end.
  std::vector<size_t> parsed_sizes_;
  bool row_ended_ = false;
};

}  // namespace mutuals::edgelist
