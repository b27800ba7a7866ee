// Tells a table's delimiter, header and id columns from its first rows, by the rules under "How a
// file is read" in docs/files.md. If no rule decides, the error names the flag that will.
#pragma once

#include <optional>
#include <string>

#include "server/edgelist/column_names.h"
#include "server/edgelist/reader.h"
#include "server/edgelist/rows.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

absl::StatusOr<Sample> SampleWithBestDelimiter(const Lines& lines, bool has_comments);

// Such as "commas".
std::string DelimiterName(char delimiter);

struct Header {
  size_t index;     // In the sample's rows. Those above it could not be pairs, and are a title.
  bool is_certain;  // If not, it needs a FirstRowCheck.
};

// A row that could be data is never dropped, and one that could be a header never becomes a pair.
absl::StatusOr<std::optional<Header>> FindHeader(const Sample& sample, const ReadOptions& options);

// Whether the cells are familiar names that no numbered ids could be, unlike user1 and user2.
bool IsCertainHeader(const Names& cells);

// Whether a first row that FindHeader passed over needs a FirstRowCheck.
bool MayBeHeader(const SampleRow& row, const IdColumns& ids);

// Holds the whole file to what was assumed about its first row.
class FirstRowCheck {
 public:
  FirstRowCheck(SampleRow row, bool is_header, const IdColumns& ids)
      : row_(std::move(row)), ids_(ids), is_header_(is_header) {}

  // Takes the ids of every row.
  void Observe(std::string_view source, std::string_view target);
  absl::Status Finish() const;

 private:
  SampleRow row_;
  IdColumns ids_;
  bool is_header_;
  bool looks_like_data_ = false;
};

// `names` is empty if there is no header.
absl::StatusOr<IdColumns> ChooseIdColumns(const Names& names, SampleRows body,
                                          const ReadOptions& options);

// Everything that must be known about a table before its rows can be read.
struct Layout {
  char delimiter = kSpaces;
  uint64_t last_preamble_line = 0;               // The rows begin after it.
  SampleRow header;                              // With no cells if there is none.
  std::optional<FirstRowCheck> first_row_check;  // If the sample could not settle what it is.
  size_t width = 2;          // The cells in the header, or else in the first row.
  size_t written_width = 0;  // Those of the first row, counting empty ones at its end.
  IdColumns ids;
  std::optional<size_t> unnamed_time_column;

  bool coded_ids = false;                 // Most ids are numbers or codes, not words.
  bool opens_with_numbers = false;        // The first column holds numbers.
  bool own_export = false;                // Mutuals wrote it, so its ids have formula guards.
  bool symmetric = false;                 // Each row stands for both directions.
  std::optional<uint64_t> declared_rows;  // By a Matrix Market size line.

  std::string Describe() const;  // In words for the user.
};

// Applies the rules above to the lines that are in memory, without advancing.
absl::StatusOr<Layout> InferLayout(const Lines& lines, ReadOptions options);

}  // namespace mutuals::edgelist
