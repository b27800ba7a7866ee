#include "server/cli/file_flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <limits>
#include <optional>
#include <vector>

#include "server/base/relations.h"
#include "server/edgelist/cells.h"
#include "server/edgelist/rows.h"

namespace mutuals::cli {
namespace {

absl::StatusOr<std::optional<bool>> EitherSwitch(std::string_view name, bool yes, bool no) {
  if (yes && no) return UsageError("--{0} and --no-{0} cannot be combined", name);
  return yes || no ? std::optional(yes) : std::nullopt;
}

absl::StatusOr<char> ParseDelimiter(const std::string& text) {
  if (text == "tab" || text == "\t" || text == "\\t") return '\t';
  if (text == "space" || text == " ") return edgelist::kSpaces;
  if (text.size() == 1 && absl::ascii_ispunct(text[0]) && text[0] != '"') return text[0];
  return UsageError("--delimiter must be tab, space or a punctuation mark, not {:?}", text);
}

absl::StatusOr<edgelist::Condition> ParseCondition(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    return UsageError("--where takes COLUMN=VALUE, as in status=accepted, not {:?}", text);
  }
  return edgelist::Condition{text.substr(0, equals), text.substr(equals + 1)};
}

}  // namespace

std::string_view Contents::name() const {
  if (!table) return edgelist::ShortName(relation);
  return table == edgelist::NodeTable::kLabels ? "labels" : "visibility";
}

void ContentsFlags::Bind(CommandLine& line) {
  for (const RelationInfo& info : kRelationTable) {
    if (info.relation == graph::Relation::kEdge) continue;
    line.Switch(fmt::format("--{}", edgelist::ShortName(info.relation)),
                chosen[static_cast<size_t>(info.relation)],
                fmt::format("The pairs are {}, not edges: the {}, then the {}{}", info.plural,
                            info.source_column, info.target_column,
                            info.relation == graph::Relation::kSnooze ? ", then until" : ""));
  }
  line.Switch("--labels", labels, "Each row is a node, and then has a column for each label key");
  line.Switch("--visibility", visibility,
              "Each row is a node, and then has suggestible, usable_as_mutual or both");
}

absl::StatusOr<Contents> ContentsFlags::ToContents() const {
  std::vector<Contents> given;
  for (const graph::Relation relation : graph::kRelations) {
    if (chosen[static_cast<size_t>(relation)]) given.push_back({.relation = relation});
  }
  if (labels) given.push_back({.table = edgelist::NodeTable::kLabels});
  if (visibility) given.push_back({.table = edgelist::NodeTable::kVisibility});
  if (given.size() > 1) {
    return UsageError("--{} and --{} cannot be combined", given[0].name(), given[1].name());
  }
  return given.empty() ? Contents() : given[0];
}

void InputFlags::Bind(CommandLine& line) {
  line.Group("Rows");
  line.Repeated("--where", "COLUMN=VALUE", where,
                "Take only the rows with this value, which may be empty. Several values for one "
                "column are alternatives");
  line.Switch("--all-rows", all_rows, "Do not stop at a status or a deletion time that varies");
  line.Switch("--force-relation", force_relation,
              "Take the pairs even if the header names another relation, such as blocks");
  line.Group("Times (from a column such as created_at unless given)");
  line.Text("--time-column", "COLUMN", time_column,
            "When each edge was made, by name or by number from 1");
  line.Switch("--undated", undated, "Take no times from the file");
  line.Group("Layout (inferred unless given)");
  line.Text("--columns", "SOURCE,TARGET", columns,
            "The id columns or JSON keys, by name or by number from 1");
  line.Text("--delimiter", "MARK", delimiter,
            "A punctuation mark, tab, or space for any run of spaces and tabs");
  line.Switch("--header", header, "The first row names the columns");
  line.Switch("--no-header", no_header, "The first row is a pair");
  line.Switch("--comments", comments, "Every line that begins with # or % is a comment");
  line.Switch("--no-comments", no_comments, "No line is a comment: ids may begin with # or %");
  line.Number("--skip-lines", skip_lines, 1, std::numeric_limits<uint32_t>::max(),
              "Ignore this many lines at the start");
  line.Switch("--verbatim", verbatim,
              "Accept ids that look spoiled by a spreadsheet, such as 1.2E+15, 7.0 or NULL");
}

absl::StatusOr<edgelist::ReadOptions> InputFlags::ToOptions(const Contents& contents) const {
  edgelist::ReadOptions options{.relation = contents.relation,
                                .skip_lines = skip_lines,
                                .verbatim = verbatim,
                                .time_column = time_column,
                                .undated = undated,
                                .all_rows = all_rows};
  if (!time_column.empty() &&
      (undated || contents.table || contents.relation != graph::Relation::kEdge)) {
    return UsageError("--time-column and --{} cannot be combined",
                      undated ? "undated" : contents.name());
  }
  options.force_relation = force_relation;
  for (const std::string& condition : where) {
    ASSIGN_OR_RETURN(options.where.emplace_back(), ParseCondition(condition));
  }
  ASSIGN_OR_RETURN(options.header, EitherSwitch("header", header, no_header));
  ASSIGN_OR_RETURN(options.comments, EitherSwitch("comments", comments, no_comments));
  if (!delimiter.empty()) {
    ASSIGN_OR_RETURN(options.delimiter, ParseDelimiter(delimiter));
  }
  const std::vector<std::string> names = absl::StrSplit(columns, ',', absl::SkipWhitespace());
  if (contents.table) {
    if (no_header) return UsageError("--{} needs a header, so not --no-header", contents.name());
    for (const std::string& name : names) options.node_columns.emplace_back(edgelist::Trim(name));
  } else if (!columns.empty()) {
    if (names.size() != 2) return UsageError("--columns takes two, as in 1,3 or from,to");
    options.source_column = edgelist::Trim(names[0]);
    options.target_column = edgelist::Trim(names[1]);
  }
  return options;
}

}  // namespace mutuals::cli
