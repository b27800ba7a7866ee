#include "server/edgelist/time_column.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/base/limits.h"

namespace mutuals::edgelist {
namespace {

constexpr double kHour = 3'600;
constexpr double kDay = 24 * kHour;
constexpr double kYear2000 = 946'684'800;

double ToSeconds(absl::Time time) { return absl::ToDoubleSeconds(time - absl::UnixEpoch()); }

double LatestAllowed() {
  return ToSeconds(absl::Now() + absl::FromChrono(std::chrono::seconds(limits::kTimeAhead)));
}

// A date, or Unix seconds or milliseconds.
std::optional<double> ParseTime(std::string_view cell) {
  if (const std::optional<double> number = ParseNumber(cell)) {
    return number == 0 ? 0 : AsUnixSeconds(*number);
  }
  const std::optional<absl::Time> date = ParseDate(cell);
  return date ? std::optional(ToSeconds(*date)) : std::nullopt;
}

// MySQL's zero date stands for no time, as NULL does.
bool IsAbsent(std::string_view cell) {
  return ShapeOf(cell) == Shape::kMissing || cell.starts_with("0000-00-00");
}

bool HoldsRecentTimes(SampleRows rows, size_t column) {
  const double latest = LatestAllowed();
  std::vector<double> times;
  for (const SampleRow& row : rows) {
    const double time = ParseTime(row.cell(column)).value_or(0);
    if (time < kYear2000 || time > latest) return false;
    times.push_back(time);
  }
  if (UsualShape(rows, column) == Shape::kDate) return true;
  // Serial numbers and constants lie close together. So may dates, but those fall on midnight.
  const auto [first, last] = std::ranges::minmax(times);
  return last - first >= kHour || std::fmod(first, kDay) == 0;
}

}  // namespace

std::optional<double> AsUnixSeconds(double number) {
  if (number >= 1e8 && number < 1e10) return number;
  if (number >= 1e11 && number < 1e13) return number / 1'000;
  return std::nullopt;
}

std::optional<size_t> FindUnnamedTimeColumn(SampleRows rows, const IdColumns& ids) {
  if (rows.empty()) return std::nullopt;
  const auto is_like_time = [](std::string_view id) {
    return AsUnixSeconds(ParseNumber(id).value_or(0)) >= kYear2000;
  };
  const bool has_ids_like_times = std::ranges::any_of(rows, [&](const SampleRow& row) {
    return is_like_time(row.cell(ids.source)) || is_like_time(row.cell(ids.target));
  });
  std::vector<size_t> found;
  for (size_t column = 0; column < rows[0].cells.size(); ++column) {
    const bool may_hold_ids = has_ids_like_times && UsualShape(rows, column) == Shape::kNumber;
    if (!ids.Has(column) && !may_hold_ids && HoldsRecentTimes(rows, column))
      found.push_back(column);
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

absl::StatusOr<TimeColumn> TimeColumn::Create(const Names& names, const IdColumns& ids,
                                              std::optional<size_t> unnamed,
                                              const ReadOptions& options) {
  TimeColumn column(names, ids);
  if (options.undated || options.relation != graph::Relation::kEdge) return column;
  column.latest_ = LatestAllowed();
  if (!options.time_column.empty()) {
    ASSIGN_OR_RETURN(column.index_, FindColumn(names, options.time_column));
    column.is_chosen_ = true;
    column.takes_any_number_ = options.any_number_is_time;
  } else if (unnamed) {
    column.index_ = unnamed;
  } else {
    column.SearchNames();
  }
  return column;
}

void TimeColumn::SearchNames() {
  index_ = FindCreationTime(names_, ids_);
  searched_names_ = names_.size();
}

absl::Status TimeColumn::ReadCell(Cells row, uint64_t line, Pair& pair) {
  widest_row_ = std::max(widest_row_, row.size());
  const std::string_view cell = CellAt(row, *index_);
  if (takes_any_number_) pair.time = ParseNumber(cell);
  if (!pair.time) {
    const std::optional<double> time = ParseTime(cell);
    if (!time && !IsAbsent(cell)) {
      return Reject(cell, line,
                    "is neither a date like 2024-01-31T09:30:00Z nor Unix seconds or milliseconds");
    }
    if (time > latest_) return Reject(cell, line, "is more than a day in the future");
    if (time >= 1) pair.time = time;  // Zero and the year 1 are placeholders.
  }
  dated_rows_ += pair.time.has_value();
  return absl::OkStatus();
}

absl::Status TimeColumn::Reject(std::string_view cell, uint64_t line, std::string_view fault) {
  if (first_fault_.ok()) first_fault_ = ErrorAt(line, "the time {} {}", Quoted(cell), fault);
  return is_chosen_ ? first_fault_ : absl::OkStatus();
}

absl::StatusOr<std::optional<TimeSummary>> TimeColumn::Finish(uint64_t rows) const {
  if (!index_) return std::nullopt;
  if (is_chosen_ && rows > 0 && *index_ >= std::max(widest_row_, names_.size())) {
    return Error(Code::kInvalidArgument, "no row has a column {} for --time-column", *index_ + 1);
  }
  const bool has_name = *index_ < names_.size() && !names_[*index_].empty();
  return TimeSummary{.column = has_name ? names_[*index_] : std::to_string(*index_ + 1),
                     .undated_rows = rows - dated_rows_,
                     .first_fault = std::string(MessageOf(first_fault_))};
}

}  // namespace mutuals::edgelist
