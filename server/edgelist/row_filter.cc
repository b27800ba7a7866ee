#include "server/edgelist/row_filter.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mutuals::edgelist {
namespace {

// Each marks a status column, as a cell or as the last word of a name.
constexpr std::string_view kStatusWords[] = {
    "accepted",  "active",    "approved",  "archived", "banned",     "blocked",   "canceled",
    "cancelled", "confirmed", "declined",  "deleted",  "denied",     "disabled",  "discarded",
    "enabled",   "ended",     "expired",   "ignored",  "inactive",   "invited",   "pending",
    "rejected",  "removed",   "requested", "revoked",  "unfollowed", "unfriended"};
constexpr LazyRE2 kCamelHump = {"([a-z])([A-Z])"};
// What schemas put in place of a null time.
constexpr LazyRE2 kNever = {"(000[01]-|1970-01-01|9999-).*"};
constexpr size_t kFewestDigitsOfUnixTime = 9;
constexpr size_t kMostValuesShown = 8;

bool IsStatusWord(std::string_view cell) {
  return !cell.empty() && absl::ascii_isalpha(cell[0]) &&
         std::ranges::any_of(kStatusWords, [&](std::string_view word) {
           return std::ranges::equal(cell, word, {}, absl::ascii_tolower);
         });
}

bool IsTime(std::string_view cell) {
  if (cell.empty() || !IsDigit(cell[0])) return false;
  const Shape shape = ShapeOf(cell);
  if (shape == Shape::kNumber) return cell.size() >= kFewestDigitsOfUnixTime;
  return shape == Shape::kDate && !Matches(cell, kNever);
}

}  // namespace

bool IsStatusName(std::string_view name) {
  static const RE2 pattern(fmt::format(
      "(?i)(.*[^a-z])?(is|date)?({}|[a-z]*status|state|deletion|delete|removal|expiry|expires|"
      "end.?(at|date|time)|valid.?(to|until))(.?(at|on|by|date|time|timestamp|ts|utc|flag|id|"
      "code))*(:.*)?",  // Neo4j adds a type.
      fmt::join(kStatusWords, "|")));
  std::string words(name);
  RE2::GlobalReplace(&words, *kCamelHump, R"(\1_\2)");
  return RE2::FullMatch(words, pattern);
}

bool RowFilter::Accept(Cells cells) {
  while (width_ < cells.size()) WatchNextColumn();
  for (const auto& [column, values] : wanted_) {
    if (std::ranges::count(values, CellAt(cells, column)) == 0) return false;
  }
  for (Column& column : watched_) column.Observe(CellAt(cells, column.index));
  has_accepted_ = true;
  return true;
}

void RowFilter::WatchNextColumn() {
  const size_t index = width_++;
  if (all_rows_ || index == ids_.source || index == ids_.target || wanted_.contains(index)) return;
  watched_.push_back({index, index < names_.size() && IsStatusName(names_[index])});
  if (has_accepted_) watched_.back().Observe("");  // The earlier rows had nothing there.
}

void RowFilter::Column::Observe(std::string_view cell) {
  is_status = is_status || IsStatusWord(cell);
  if (values.size() >= (is_status ? kMostValuesShown : 2)) return;
  if (std::ranges::count(values, cell) > 0) return;
  if (is_status && IsTime(cell) && std::exchange(has_time, true)) return;
  values.emplace_back(cell);
}

absl::Status RowFilter::Finish() const {
  for (const Column& column : watched_) {
    if (!column.is_status || column.values.size() < 2) continue;
    Names shown;
    for (const std::string& value : column.values) shown.push_back(Quoted(value));
    const bool has_name = column.index < names_.size() && !names_[column.index].empty();
    const std::string name = has_name ? names_[column.index] : std::to_string(column.index + 1);
    return Error(Code::kInvalidArgument,
                 "column {} may say which rows count, and its values include {}. Choose the rows "
                 "with --where {}=VALUE (no VALUE for an empty cell), or pass --all-rows",
                 has_name ? Quoted(name) : name, fmt::join(shown, ", "), name);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::edgelist
