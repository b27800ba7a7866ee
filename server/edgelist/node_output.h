// The last step for a table of nodes in either format: filters the rows and checks their text.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "server/base/limits.h"
#include "server/edgelist/lines.h"
#include "server/edgelist/node_reader.h"
#include "server/edgelist/row_filter.h"

namespace mutuals::edgelist {

class NodeOutput {
 public:
  // `names` must outlive the result, and may grow meanwhile. `id` applies without --columns.
  static absl::StatusOr<NodeOutput> Create(const Names& names, size_t id, NodeTable table,
                                           const ReadOptions& options, NodeSink sink) {
    const auto find = [&](const std::string& name) -> absl::StatusOr<size_t> {
      ASSIGN_OR_RETURN(const size_t column, FindColumn(names, name));
      if (column < names.size()) return column;
      return Error(Code::kInvalidArgument, "there is no column {}", column + 1);
    };
    std::set<size_t> chosen;
    for (const std::string& name : options.node_columns) {
      ASSIGN_OR_RETURN(const size_t column, find(name));
      if (chosen.empty()) id = column;
      chosen.insert(column);
    }
    RowFilter::Conditions wanted;
    std::set<size_t> ignored = {id};
    for (const Condition& condition : options.where) {
      ASSIGN_OR_RETURN(const size_t column, find(condition.column));
      wanted[column].push_back(condition.value);
      if (table == NodeTable::kVisibility && !IsVisibilityName(names[column]))
        ignored.insert(column);
    }
    NodeOutput output(sink, {names, {id, id}, std::move(wanted), /*all_rows=*/true}, id);
    output.ignored_ = std::move(ignored);
    if (chosen.size() > 1) output.chosen_ = std::move(chosen);
    return output;
  }

  size_t id_column() const { return id_; }
  // Whether the column's cells belong in a NodeRow.
  bool Takes(size_t column) const {
    return !ignored_.contains(column) && (chosen_.empty() || chosen_.contains(column));
  }

  void CountComment() { ++summary_.comment_lines; }

  // Whether to Add the row.
  bool Accept(Cells row) {
    const bool accepted = filter_.Accept(row);
    summary_.filtered_rows += !accepted;
    return accepted;
  }

  absl::Status Add(const NodeRow& row, uint64_t line) {
    if (row.id.empty()) return ErrorAt(line, "the id is empty");
    RETURN_IF_ERROR(CheckSize(row.id, "id", line));
    for (const auto& [key, value] : row.cells) {
      if (key.empty()) return ErrorAt(line, "a column has no name");
      RETURN_IF_ERROR(CheckSize(key, "key", line));
      RETURN_IF_ERROR(CheckSize(value, "value", line));
    }
    ++summary_.pairs;
    const absl::Status status = sink_(row);
    return absl::IsInvalidArgument(status) ? ErrorAt(line, "{}", MessageOf(status)) : status;
  }

  absl::StatusOr<ReadSummary> Finish(std::string layout) {
    RETURN_IF_ERROR(filter_.Finish());
    summary_.layout = std::move(layout);
    return summary_;
  }

 private:
  NodeOutput(NodeSink sink, RowFilter filter, size_t id)
      : sink_(sink), filter_(std::move(filter)), id_(id) {}

  static absl::Status CheckSize(std::string_view text, std::string_view role, uint64_t line) {
    if (text.size() <= limits::kIdBytes) return absl::OkStatus();
    return ErrorAt(line, "the {} {} has {} bytes, and the limit is {}", role, Quoted(text),
                   text.size(), limits::kIdBytes);
  }

  NodeSink sink_;
  RowFilter filter_;
  size_t id_;
  std::set<size_t> ignored_;
  std::set<size_t> chosen_;  // Empty for all.
  ReadSummary summary_;
};

}  // namespace mutuals::edgelist
