// Everything that must be known about a table before its rows can be read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/base/status.h"
#include "server/edgelist/column_names.h"
#include "server/edgelist/lines.h"
#include "server/edgelist/reader.h"
#include "server/edgelist/rows.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

struct Layout {
  char delimiter = kSpaces;
  uint64_t last_preamble_line = 0;  // The rows begin after it.
  std::optional<SampleRow> header;
  size_t width = 2;          // The cells in the header, or else in the first row.
  size_t written_width = 0;  // Those of the first row, counting empty ones at its end.
  IdColumns ids;
  std::optional<size_t> time_column;

  bool coded_ids = false;                 // Most ids are numbers or codes, not words.
  bool opens_with_numbers = false;        // The first column holds numbers.
  bool own_export = false;                // Mutuals wrote it, so its ids have formula guards.
  bool symmetric = false;                 // Each row stands for both directions.
  std::optional<uint64_t> declared_rows;  // By a Matrix Market size line.
  std::optional<SampleRow> doubtful_row;  // The first, if it may be a header: see MayBeHeader.
};

// Judges by the lines that are in memory, without advancing.
absl::StatusOr<Layout> InferLayout(const Lines& lines, ReadOptions options);

// In words for the user.
std::string Describe(const Layout& layout);

}  // namespace mutuals::edgelist
