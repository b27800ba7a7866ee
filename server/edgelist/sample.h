// The first rows of a table, copied out so that its layout can be judged from them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/edgelist/cells.h"
#include "server/edgelist/lines.h"

namespace mutuals::edgelist {

inline constexpr size_t kSampleRows = 200;

struct SampleRow {
  uint64_t line = 0;
  uint64_t last_line = 0;          // A quoted cell may span lines.
  std::string text;                // Of its first line.
  std::vector<std::string> cells;  // Empty if its quotes are malformed under this delimiter.
  size_t written_cells = 0;        // Counting the empty ones that were dropped from its end.

  // Empty past the end of the row.
  std::string_view cell(size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
};
using SampleRows = std::span<const SampleRow>;

struct Sample {
  char delimiter = 0;
  std::vector<SampleRow> rows;            // No comments, decoration or empty rows.
  std::optional<SampleRow> last_comment;  // Before the first row, and without its mark.

  // The rows that could be the header, as it may stand under a title.
  SampleRows top() const { return SampleRows(rows).first(std::min<size_t>(rows.size(), 20)); }
};

// Does not advance. Fails only if the text is not UTF-8.
absl::StatusOr<Sample> TakeSample(const Lines& lines, char delimiter, bool has_comments);

// The shape of most of the column's values, or kMissing if no shape has a majority.
Shape UsualShape(SampleRows rows, size_t column);

}  // namespace mutuals::edgelist
