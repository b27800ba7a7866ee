#include <fmt/format.h>
#include <simdjson.h>

#include <deque>

#include "server/edgelist/json_lines.h"
#include "server/edgelist/layout.h"
#include "server/edgelist/node_output.h"
#include "server/edgelist/pair_output.h"
#include "server/edgelist/rows.h"

namespace mutuals::edgelist {
namespace {

// An id may begin with a bracket too, as in {3F2504E0-...} or [bot].
constexpr LazyRE2 kJsonOpening = {R"(\{\s*(".*)?|\[\s*((["{\[]|\d+\s*,).*)?)"};
constexpr LazyRE2 kExportedIdKey = {"node(_id)*"};
constexpr size_t kMostKeys = 1'000;

bool NextText(Lines& lines, Line& line, bool skip_comments) {
  while (lines.Next(line)) {
    DropByteOrderMark(line.text);
    line.text = Trim(line.text);
    if (!line.text.empty() && !(skip_comments && CommentText(line.text))) return true;
  }
  return false;
}

// Turns objects into rows, with a column for each key that has been seen so far.
class ObjectSplitter {
 public:
  absl::Status Split(const Line& line) {
    padded_.assign(line.text).append(simdjson::SIMDJSON_PADDING, ' ');
    simdjson::dom::object object;
    if (const auto error = parser_.parse(padded_.data(), line.text.size(), false).get(object)) {
      return ErrorAt(line.number,
                     "{} is not one whole JSON object ({}). JSON Lines has an object on each line; "
                     "`jq -c '.[]'` makes it from an array",
                     Quoted(line.text), simdjson::error_message(error));
    }
    std::ranges::fill(cells_, std::string_view());
    for (const auto [key, value] : object) {
      const size_t column = ColumnOf(key);
      if (column == kMostKeys) return ErrorAt(line.number, "there are over {} keys", kMostKeys);
      fields_[column].line = line.number;
      fields_[column].is_id = value.is_string() || value.is_int64() || value.is_uint64();
      fields_[column].is_nested = value.is_object() || value.is_array();
      cells_[column] = TextOf(value, fields_[column].text);
    }
    return absl::OkStatus();
  }

  // Adds the column if it is new.
  size_t ColumnOf(std::string_view key) {
    const size_t column = std::ranges::find(keys_, key) - keys_.begin();
    if (column == keys_.size()) {
      keys_.emplace_back(key);
      cells_.emplace_back();
      fields_.emplace_back();
    }
    return column;
  }

  // Makes room for a column that the user named, since only later objects may have its key.
  void Expect(std::string_view column) {
    if (!FindColumn(keys_, column).ok()) ColumnOf(column);
  }

  absl::StatusOr<std::string_view> IdAt(size_t column, const Line& line) const {
    const bool is_present = fields_[column].line == line.number;
    if (is_present && fields_[column].is_id) return cells_[column];
    return ErrorAt(line.number, "the key {} {}", Quoted(keys_[column]),
                   is_present ? "must hold a string or a whole number" : "is missing");
  }

  // Adds nothing if the object lacks the key.
  absl::Status AppendCell(size_t column, const Line& line, std::vector<NodeRow::Cell>& out) const {
    if (fields_[column].line != line.number) return absl::OkStatus();
    if (fields_[column].is_nested) {
      return ErrorAt(line.number, "the key {} holds an object or an array", Quoted(keys_[column]));
    }
    out.push_back({keys_[column], cells_[column]});
    return absl::OkStatus();
  }

  absl::Status CheckEveryKeyWasSeen() const {
    const size_t column = std::ranges::find(fields_, 0, &Field::line) - fields_.begin();
    if (column == fields_.size()) return absl::OkStatus();
    return Error(Code::kInvalidArgument, "no object has the key {}", Quoted(keys_[column]));
  }

  const Names& keys() const { return keys_; }
  Cells cells() const { return cells_; }

 private:
  struct Field {
    uint64_t line = 0;  // The last that had the key.
    bool is_id = false;
    bool is_nested = false;
    std::string text;
  };

  static std::string_view TextOf(simdjson::dom::element value, std::string& storage) {
    if (value.is_string()) return value.get_string().value_unsafe();
    if (value.is_null()) return {};
    if (value.is_bool()) return value.get_bool().value_unsafe() ? "true" : "false";
    if (value.is_int64()) return storage = fmt::to_string(value.get_int64().value_unsafe());
    if (value.is_uint64()) return storage = fmt::to_string(value.get_uint64().value_unsafe());
    if (value.is_double()) return storage = fmt::to_string(value.get_double().value_unsafe());
    return value.is_array() ? "[...]" : "{...}";
  }

  simdjson::dom::parser parser_;
  std::string padded_;
  Names keys_;
  std::vector<std::string_view> cells_;
  std::deque<Field> fields_;  // It grows without moving the text that `cells_` points to.
};

// Splits `line` and each of the `rest`, and calls `add` with those that `output` accepts.
template <typename Output, typename AddRow>
absl::Status ReadObjects(Line line, Lines& rest, ObjectSplitter& splitter, Output& output,
                         AddRow add) {
  do {
    if (CommentText(line.text)) {
      output.CountComment();
      continue;
    }
    RETURN_IF_ERROR(splitter.Split(line));
    if (output.Accept(splitter.cells())) RETURN_IF_ERROR(add(line));
  } while (NextText(rest, line, /*skip_comments=*/false));
  RETURN_IF_ERROR(rest.status());
  return splitter.CheckEveryKeyWasSeen();
}

// The order of keys means nothing, except that an export puts its own first.
absl::StatusOr<size_t> FindNodeIdKey(const Names& keys) {
  if (!keys.empty() && Matches(keys[0], kExportedIdKey)) return 0;
  const auto is_id = [](const std::string& key) { return IsNodeIdName(key, /*any_id=*/false); };
  if (std::ranges::count_if(keys, is_id) == 1)
    return std::ranges::find_if(keys, is_id) - keys.begin();
  return absl::InvalidArgumentError(
      "cannot tell which key holds the id. Call it node, or name it first in --columns");
}

}  // namespace

bool LooksLikeJson(const Lines& lines) {
  Lines preview = lines.Preview();
  Line line;
  return NextText(preview, line, /*skip_comments=*/true) && Matches(line.text, kJsonOpening);
}

absl::StatusOr<ReadSummary> ReadJsonLines(Lines& lines, const ReadOptions& options, PairSink sink) {
  Line line;
  NextText(lines, line, /*skip_comments=*/true);
  ObjectSplitter splitter;
  RETURN_IF_ERROR(splitter.Split(line));
  const Names& keys = splitter.keys();
  if (options.source_column.empty()) {
    RETURN_IF_ERROR(RefuseNodeTable(keys, /*is_export=*/false, options.relation));
  }
  ASSIGN_OR_RETURN(const IdColumns ids, ChooseIdColumns(keys, {}, options));
  // The order of keys means nothing, so only their names can tell the direction.
  const bool is_by_order = options.source_column.empty() && !HasFamiliarIds(keys, options.relation);
  if (is_by_order || std::max(ids.source, ids.target) >= keys.size())
    return UnclearColumns(keys, options.relation);
  for (const Condition& condition : options.where) splitter.Expect(condition.column);
  if (!options.time_column.empty()) splitter.Expect(options.time_column);
  ASSIGN_OR_RETURN(
      PairOutput output,
      PairOutput::Create(keys, ids, /*unnamed_time_column=*/std::nullopt, options, sink));
  const auto add = [&](const Line& row) -> absl::Status {
    ASSIGN_OR_RETURN(const std::string_view source, splitter.IdAt(ids.source, row));
    ASSIGN_OR_RETURN(const std::string_view target, splitter.IdAt(ids.target, row));
    return output.Add({source, target}, splitter.cells(), row.number);
  };
  RETURN_IF_ERROR(ReadObjects(line, lines, splitter, output, add));
  return output.Finish(fmt::format("JSON Lines, keys {} and {}", Quoted(keys[ids.source]),
                                   Quoted(keys[ids.target])));
}

absl::StatusOr<ReadSummary> ReadJsonNodes(Lines& lines, NodeTable table, const ReadOptions& options,
                                          NodeSink sink) {
  Line line;
  NextText(lines, line, /*skip_comments=*/true);
  ObjectSplitter splitter;
  RETURN_IF_ERROR(splitter.Split(line));
  const Names& keys = splitter.keys();
  ASSIGN_OR_RETURN(const size_t usual_id, options.node_columns.empty() ? FindNodeIdKey(keys) : 0);
  for (const std::string& key : options.node_columns) splitter.Expect(key);
  for (const Condition& condition : options.where) splitter.Expect(condition.column);
  ASSIGN_OR_RETURN(NodeOutput output, NodeOutput::Create(keys, usual_id, table, options, sink));
  std::vector<NodeRow::Cell> cells;
  const auto add = [&](const Line& row) -> absl::Status {
    ASSIGN_OR_RETURN(const std::string_view id, splitter.IdAt(output.id_column(), row));
    cells.clear();
    for (size_t column = 0; column < keys.size() && table != NodeTable::kIds; ++column) {
      if (output.Takes(column)) RETURN_IF_ERROR(splitter.AppendCell(column, row, cells));
    }
    if (cells.empty() && table != NodeTable::kIds) return absl::OkStatus();
    return output.Add({id, cells}, row.number);
  };
  RETURN_IF_ERROR(ReadObjects(line, lines, splitter, output, add));
  return output.Finish(fmt::format("JSON Lines, ids under {}", Quoted(keys[output.id_column()])));
}

}  // namespace mutuals::edgelist
