#include "server/edgelist/row_filter.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mutuals::edgelist {
namespace {

// The prefixes and suffixes are for names with nothing between their words, such as ISDELETED.
std::string AnyWord(const std::string& words) {
  return "(?is)(.*[^a-z])?(is|date)?(" + words +
         ")(at|on|by|date|time|timestamp|ts|utc|flag|id|code)*([^a-z].*)?";
}

const std::string kEndings =
    "archived|cancell?ed|deleted|discarded|ended|expired|removed|revoked|unfollowed|unfriended";
const std::string kEndingNouns =
    "|del|delete|deletion|removal|expiry|expires|end.?(at|date|time)|valid.?(to|until)";
const std::string kStates =
    "accepted|active|approved|banned|blocked|confirmed|declined|denied|disabled|enabled|hidden|"
    "ignored|inactive|invited|muted|pending|rejected|requested|suspended|" +
    kEndings;
const std::string kEndingName = AnyWord(kEndings + kEndingNouns);
const std::string kStatusName =
    AnyWord(kStates + kEndingNouns + "|[a-z]*status|state|flag|yn") + R"(|is[^a-z].*|.*\?)";
const std::string kStatusPhrase = AnyWord(kStates + "|ban|block|invite|mute|request|unfriend");
// The LDBC benchmark gives every row one, and means them all to be loaded.
constexpr LazyRE2 kLdbcDeletion = {"deletionDate(:.*)?"};
// From about 1990 to 2036. What schemas put in place of a null time lies outside.
constexpr LazyRE2 kRealTime = {
    R"((\d\d?[-/. ](\d\d?|\pL+)[-/. ])?(199\d|20[0-2]\d|203[0-6])([-/.T ]\d\d?\D.*|\d{4}|\d{10})|)"
    R"(\d\d?[-/. ](\d\d?|\pL+)[-/. ](199\d|20[0-2]\d|203[0-6])|)"
    R"(([6-9]|1\d|20)\d{8}(\d{3})*(\.\d+)?)"};
constexpr LazyRE2 kCamelHump = {"([a-z])([A-Z])"};
constexpr LazyRE2 kShellWord = {R"([\w:.-]+)"};
// A column with more, times aside, holds names, free text or measures.
constexpr size_t kMostStatuses = 20;

template <const std::string& kPattern>
bool WordsMatch(std::string_view text) {
  static const RE2 pattern(kPattern);
  std::string words(text);
  RE2::GlobalReplace(&words, *kCamelHump, R"(\1_\2)");
  return RE2::FullMatch(words, pattern);
}

std::string QuotedList(Names texts) {
  for (std::string& text : texts) text = Quoted(text);
  return fmt::to_string(fmt::join(texts, ", "));
}

}  // namespace

bool IsStatusName(std::string_view name) { return WordsMatch<kStatusName>(name); }

bool RowFilter::Accept(Cells cells) {
  while (width_ < cells.size()) WatchNextColumn();
  for (const auto& [column, values] : wanted_) {
    const std::string_view cell = CellAt(cells, column);
    if (std::ranges::count(values, cell) > 0) continue;
    if (!has_accepted_) refused_[column].Observe(cell);
    return false;
  }
  for (auto& [index, column] : watched_) column.Observe(CellAt(cells, index));
  has_accepted_ = true;
  return true;
}

void RowFilter::WatchNextColumn() {
  const size_t index = width_++;
  if (all_rows_ || ids_.Has(index) || index == time_column_ || wanted_.contains(index)) return;
  const std::string_view name = NameOf(index);
  Column& column = watched_[index];
  column.is_status = IsStatusName(name);
  column.merges_times = !WordsMatch<kEndingName>(name) || Matches(name, kLdbcDeletion);
  if (has_accepted_) column.Observe("");  // The earlier rows had nothing there.
}

void RowFilter::Column::Observe(std::string_view cell) {
  static const RE2 state("(?i)" + kStates);
  const bool is_full = values.size() > kMostStatuses;
  if (!is_full && std::ranges::count(values, cell) > 0) return;
  if (!is_status && !cell.empty() && absl::ascii_isalpha(cell[0]) &&
      RE2::FullMatch({cell.data(), cell.size()}, state)) {
    is_status = true;
  } else if (is_full ||
             (merges_times && Matches(cell, kRealTime) && std::exchange(has_time, true))) {
    return;
  }
  values.emplace_back(cell);
}

bool RowFilter::Column::SuggestsStatus(bool has_name) const {
  const auto suggests = [&](const std::string& value) {
    if (std::ranges::count(value, ' ') <= 2 && WordsMatch<kStatusPhrase>(value)) return true;
    const Shape shape = ShapeOf(value);
    const bool is_gap =
        shape == Shape::kMissing || (shape == Shape::kDate && !Matches(value, kRealTime));
    return !has_name && (Matches(value, kFlag) || (has_time && is_gap));
  };
  return values.size() <= kMostStatuses && std::ranges::any_of(values, suggests);
}

absl::Status RowFilter::Finish() const {
  const auto label = [&](size_t index) {
    return NameOf(index).empty() ? std::to_string(index + 1) : Quoted(NameOf(index));
  };
  if (!has_accepted_ && !refused_.empty()) {
    std::string seen;
    for (const auto& [index, column] : refused_) {
      seen += fmt::format(". The values of column {} include {}", label(index),
                          QuotedList(column.values));
    }
    return Error(Code::kInvalidArgument, "no row matches --where{}", seen);
  }
  for (const auto& [index, column] : watched_) {
    const std::string_view name = NameOf(index);
    if (column.values.size() < 2 || !(column.is_status || column.SuggestsStatus(!name.empty())))
      continue;
    return Error(Code::kInvalidArgument,
                 "column {} may say which rows count, and its values include {}. Choose the rows "
                 "with --where {}=VALUE (no VALUE for an empty cell), or pass --all-rows",
                 label(index), QuotedList(column.values),
                 Matches(name, kShellWord) ? std::string(name) : label(index));
  }
  return absl::OkStatus();
}

}  // namespace mutuals::edgelist
