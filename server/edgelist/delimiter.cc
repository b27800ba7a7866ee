#include <algorithm>
#include <vector>

#include "server/edgelist/layout.h"

namespace mutuals::edgelist {
namespace {

constexpr std::string_view kMarks = "\t,;|";
constexpr LazyRE2 kSpacedRow = {R"(\s*\d+ +\d+(\s.*)?|[^\s,;|]+ [^\s,;|]+ \{.*\})"};

bool Holds(std::string_view cell, std::string_view marks) {
  return cell.find_first_of(marks) != std::string_view::npos;
}

bool IdsHold(const SampleRow& row, std::string_view marks) {
  return Holds(row.cell(0), marks) || Holds(row.cell(1), marks);
}

size_t RowsSplit(const Sample& sample) {
  return std::ranges::count_if(sample.rows, [](const auto& row) { return row.cells.size() > 1; });
}

// Names match whatever their punctuation, so "source," must not pass as one under another mark.
bool IsFamiliarHeader(const SampleRow& row) {
  return !IdsHold(row, kMarks) && !FamiliarIdColumns(row.cells).empty();
}

// Whether the row reads as well by its spaces: `auth0|17 auth0|42`, or `ana bo 0,5`.
bool MayBeSpaced(const SampleRow& spaced, std::string_view mark) {
  if (!IdsHold(spaced, mark)) return spaced.cells.size() == 3 && IsNumeric(ShapeOf(spaced.cell(2)));
  return spaced.cells.size() == 2 && Holds(spaced.cell(0), mark) && Holds(spaced.cell(1), mark) &&
         !spaced.cell(0).ends_with(mark);
}

absl::Status Unclear(char one, char other) {
  return Error(Code::kInvalidArgument,
               "cannot tell whether {} or {} separate the columns. Choose with --delimiter",
               DelimiterName(one), DelimiterName(other));
}

}  // namespace

absl::StatusOr<Sample> SampleWithBestDelimiter(const Lines& lines, bool has_comments) {
  std::vector<Sample> best;
  std::string marks;  // Of `best`.
  for (const char mark : kMarks) {
    ASSIGN_OR_RETURN(Sample sample, TakeSample(lines, mark, has_comments));
    if (std::ranges::any_of(sample.top(), IsFamiliarHeader)) return sample;
    const size_t to_match = best.empty() ? (sample.rows.size() + 1) / 2 : RowsSplit(best[0]);
    if (RowsSplit(sample) < std::max<size_t>(to_match, 1)) continue;
    if (RowsSplit(sample) > to_match) best.clear(), marks.clear();
    best.push_back(std::move(sample));
    marks += mark;
  }
  ASSIGN_OR_RETURN(Sample spaced, TakeSample(lines, kSpaces, has_comments));
  const size_t spaced_rows = std::ranges::count_if(
      spaced.rows, [](const SampleRow& row) { return Matches(row.text, kSpacedRow); });
  if (best.empty() || 2 * spaced_rows >= spaced.rows.size()) return spaced;

  if (std::ranges::all_of(spaced.rows, [&](const auto& row) { return MayBeSpaced(row, marks); }) &&
      marks[0] != '\t') {
    return Unclear(marks[0], kSpaces);
  }
  // A tie goes to the mark that leaves the others out of the ids, as the semicolon does in
  // `ana;bo;0,5`. Failing that, a tab is seldom anything but a delimiter.
  for (const Sample& sample : best) {
    if (std::ranges::none_of(sample.rows, [&](const auto& row) { return IdsHold(row, marks); })) {
      return sample;
    }
  }
  if (marks.size() == 1 || marks[0] == '\t') return best[0];
  return Unclear(marks[0], marks[1]);
}

std::string DelimiterName(char delimiter) {
  constexpr std::pair<char, const char*> kNames[] = {
      {kSpaces, "spaces"}, {'\t', "tabs"}, {',', "commas"}, {';', "semicolons"}, {'|', "pipes"}};
  for (const auto& [mark, name] : kNames) {
    if (mark == delimiter) return name;
  }
  return Quoted({&delimiter, 1});
}

}  // namespace mutuals::edgelist
