#include "server/transfer/node_changes.h"

#include <algorithm>

#include "server/base/limits.h"
#include "server/edgelist/cells.h"

namespace mutuals::transfer {
namespace {

using edgelist::NodeRow;
using edgelist::Quoted;

constexpr LazyRE2 kTrue = {"(?i)true|t|yes|y|on|1"};
constexpr LazyRE2 kFalse = {"(?i)false|f|no|n|off|0"};

absl::Status FillVisibility(const NodeRow& row, v1::Visibility& visibility) {
  visibility.set_node(std::string(row.id));
  for (const auto& [key, value] : row.cells) {
    if (!edgelist::IsVisibilityName(key)) {
      return Error(Code::kInvalidArgument,
                   "the column {} is neither suggestible nor usable_as_mutual. To leave it out, "
                   "name the id and the settings with --columns",
                   Quoted(key));
    }
    const bool setting = edgelist::Matches(value, kTrue);
    if (!setting && !edgelist::Matches(value, kFalse)) {
      return Error(Code::kInvalidArgument, "{} must be true or false, not {}", key,
                   value.empty() ? "empty or null" : Quoted(value));
    }
    if (key == edgelist::kSuggestibleColumn) {
      visibility.set_suggestible(setting);
    } else {
      visibility.set_usable_as_mutual(setting);
    }
  }
  return absl::OkStatus();
}

}  // namespace

NodeChanges::NodeChanges(edgelist::NodeTable table, const edgelist::ReadOptions& options,
                         const v1::GetStatsResponse& stats)
    : table_(table), has_chosen_columns_(options.node_columns.size() > 1) {
  for (const auto& [key, count] : stats.label_counts()) keys_.insert(key);
}

absl::Status NodeChanges::Fill(const NodeRow& row, v1::Change& change) {
  if (row.cells.empty()) {
    return absl::InvalidArgumentError(
        "the row has nothing but an id. If it should have more columns, see --delimiter");
  }
  return table_ == edgelist::NodeTable::kLabels
             ? FillLabels(row, *change.mutable_set_labels())
             : FillVisibility(row, *change.mutable_set_visibility());
}

absl::Status NodeChanges::FillLabels(const NodeRow& row, v1::Labels& labels) {
  if (!has_chosen_columns_ &&
      std::ranges::all_of(row.cells, edgelist::IsVisibilityName, &NodeRow::Cell::key)) {
    return absl::InvalidArgumentError(
        "the file holds visibility, not labels. Pass --visibility, or name the id and the keys "
        "with --columns");
  }
  if (row.cells.size() > limits::kLabelKeys) {
    return Error(Code::kInvalidArgument,
                 "the row has {} label keys, and the limit is {}. Choose some with --columns",
                 row.cells.size(), limits::kLabelKeys);
  }
  labels.set_node(std::string(row.id));
  for (const auto& [key, value] : row.cells) {
    if (!value.empty() && !keys_.contains(key)) keys_.emplace(key);
    if (keys_.size() > limits::kLabelKeys) {
      return Error(Code::kInvalidArgument, "with {} the graph would have over {} label keys",
                   Quoted(key), limits::kLabelKeys);
    }
    (*labels.mutable_labels())[std::string(key)] = std::string(value);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::transfer
