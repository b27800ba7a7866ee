// Finds and reads the column that says when each edge was made, by the rules under "Times" in
// docs/files.md. Times are Unix seconds.
#pragma once

#include <optional>

#include "server/edgelist/column_names.h"
#include "server/edgelist/reader.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

// `number` in seconds, if it has the 9 or 10 digits of a Unix time, or the 12 or 13 of one in
// milliseconds. A smaller number is far likelier to be a year or a count than a time before 1973.
std::optional<double> AsUnixSeconds(double number);

// In a table with no header, the one column that holds nothing but recent times.
std::optional<size_t> FindUnnamedTimeColumn(SampleRows rows, const IdColumns& ids);

class TimeColumn {
 public:
  // Takes the column that `options` gives, or else `unnamed`, or else one with a name such as
  // created_at. `names` must outlive the result, and may grow meanwhile, as JSON's keys do.
  static absl::StatusOr<TimeColumn> Create(const Names& names, const IdColumns& ids,
                                           std::optional<size_t> unnamed,
                                           const ReadOptions& options);

  std::optional<size_t> index() const { return index_; }

  // Leaves the pair undated if the row has no time. A bad one is an error if the user chose the
  // column; otherwise it is only noted, since the user may not care for times at all.
  absl::Status Read(Cells row, uint64_t line, Pair& pair) {
    if (!index_ && searched_names_ < names_.size()) SearchNames();
    return index_ ? ReadCell(row, line, pair) : absl::OkStatus();
  }

  // Takes the number of rows that were given to Read. The result is empty if there is no column.
  absl::StatusOr<std::optional<TimeSummary>> Finish(uint64_t rows) const;

 private:
  TimeColumn(const Names& names, const IdColumns& ids) : names_(names), ids_(ids) {}

  void SearchNames();
  absl::Status ReadCell(Cells row, uint64_t line, Pair& pair);
  absl::Status Reject(std::string_view cell, uint64_t line, std::string_view fault);

  const Names& names_;
  IdColumns ids_;
  size_t searched_names_ = SIZE_MAX;  // Stays so if times are not to be detected.
  std::optional<size_t> index_;
  bool is_chosen_ = false;
  bool takes_any_number_ = false;
  double latest_ = 0;  // The server would refuse a later time.

  size_t widest_row_ = 0;
  uint64_t dated_rows_ = 0;
  absl::Status first_fault_;
};

}  // namespace mutuals::edgelist
