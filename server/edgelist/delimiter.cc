#include "server/edgelist/delimiter.h"

#include <algorithm>
#include <vector>

#include "server/edgelist/column_names.h"
#include "server/edgelist/rows.h"

namespace mutuals::edgelist {
namespace {

constexpr std::string_view kMarks = "\t,;|";
constexpr size_t kNowhere = std::string_view::npos;

template <typename Test>
double ShareOfRows(const Sample& sample, Test test) {
  if (sample.rows.empty()) return 0;
  return std::count_if(sample.rows.begin(), sample.rows.end(), test) /
         static_cast<double>(sample.rows.size());
}

double ShareSplit(const Sample& sample) {
  return ShareOfRows(sample, [](const SampleRow& row) { return row.cells.size() > 1; });
}

bool IdsHold(const SampleRow& row, std::string_view marks) {
  return row.cell(0).find_first_of(marks) != kNowhere ||
         row.cell(1).find_first_of(marks) != kNowhere;
}

// Names match whatever their punctuation, so "source," must not pass as one under spaces.
bool HasFamiliarHeader(const Sample& sample) {
  return std::any_of(sample.top().begin(), sample.top().end(), [](const SampleRow& row) {
    return !IdsHold(row, kMarks) && !FamiliarIdColumns(row.cells).empty();
  });
}

// Whether the marks in the file, if any, are beside the point: they follow two numbers, stand in
// NetworkX's attributes, or are tabs that take turns with spaces.
bool IsClearlySpaced(const Sample& spaced, const Sample& tabbed) {
  const auto opens_with_ids = [](const SampleRow& row) {
    return (IsDigits(row.cell(0)) && IsDigits(row.cell(1))) ||
           (row.text.ends_with('}') && row.cells.size() == 2 && !IdsHold(row, kMarks) &&
            row.text.find('\t') == kNowhere);
  };
  const auto is_regular = [&](const SampleRow& row) {
    return row.cells.size() == spaced.rows.front().cells.size() && !IdsHold(row, kMarks);
  };
  const double share = ShareOfRows(spaced, opens_with_ids);
  if (ShareSplit(tabbed) == 1) return share > std::max(0.5, ShareOfRows(tabbed, opens_with_ids));
  return share > 0.5 || (ShareSplit(tabbed) > 0 && ShareOfRows(spaced, is_regular) == 1);
}

// Whether every row is two words that each hold the mark, as in `auth0|17 auth0|42`.
bool MarkMayBeInIds(const Sample& spaced, char mark) {
  return ShareOfRows(spaced, [&](const SampleRow& row) {
           return row.cells.size() == 2 && row.cells[0].find(mark) < row.cells[0].size() - 1 &&
                  row.cells[1].find(mark) != kNowhere;
         }) == 1;
}

absl::Status Unclear(char one, char other) {
  return Error(Code::kInvalidArgument,
               "cannot tell whether {} or {} separate the columns. Choose with --delimiter",
               DelimiterName(one), DelimiterName(other));
}

// Among marks that split equally many rows, takes the one that leaves the others out of the ids,
// as the semicolon does in `ana;bo;0,5`. Failing that, a tab is seldom anything but a delimiter.
absl::StatusOr<Sample> BreakTie(const std::vector<Sample>& tied) {
  std::string marks;
  for (const Sample& sample : tied) marks += sample.delimiter;
  for (const Sample& sample : tied) {
    if (ShareOfRows(sample, [&](const SampleRow& row) { return IdsHold(row, marks); }) == 0) {
      return sample;
    }
  }
  if (marks[0] == '\t') return tied[0];
  return Unclear(marks[0], marks[1]);
}

}  // namespace

absl::StatusOr<Sample> SampleWithBestDelimiter(const Lines& lines, bool has_comments) {
  std::vector<Sample> marked;
  double best_share = 0;
  for (const char mark : kMarks) {
    ASSIGN_OR_RETURN(Sample sample, TakeSample(lines, mark, has_comments));
    if (HasFamiliarHeader(sample)) return sample;
    best_share = std::max(best_share, ShareSplit(sample));
    marked.push_back(std::move(sample));
  }
  ASSIGN_OR_RETURN(Sample spaced, TakeSample(lines, kSpaces, has_comments));
  if (IsClearlySpaced(spaced, marked.front())) return spaced;
  if (best_share == 0 || (best_share < 0.5 && ShareSplit(spaced) > best_share)) return spaced;

  std::erase_if(marked, [&](const Sample& sample) { return ShareSplit(sample) < best_share; });
  if (marked.size() > 1) return BreakTie(marked);
  if (MarkMayBeInIds(spaced, marked[0].delimiter)) return Unclear(marked[0].delimiter, kSpaces);
  return marked[0];
}

std::string DelimiterName(char delimiter) {
  switch (delimiter) {
    case kSpaces:
      return "spaces";
    case '\t':
      return "tabs";
    case ',':
      return "commas";
    case ';':
      return "semicolons";
    case '|':
      return "pipes";
    default:
      return Quoted({&delimiter, 1});
  }
}

}  // namespace mutuals::edgelist
