// The last step for every format: filters the rows, checks their ids and times, and counts them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/base/limits.h"
#include "server/base/relations.h"
#include "server/edgelist/lines.h"
#include "server/edgelist/reader.h"
#include "server/edgelist/row_filter.h"

namespace mutuals::edgelist {

class PairOutput {
 public:
  // `names` must outlive the result. Fails if the columns are not those that `options` expects.
  static absl::StatusOr<PairOutput> Create(const Names& names, const IdColumns& ids,
                                           const ReadOptions& options, PairSink sink) {
    if (ids.relation && ids.relation != options.relation && !options.force_relation) {
      return WrongRelation(InfoOf(*ids.relation), InfoOf(options.relation));
    }
    RowFilter::Conditions wanted;
    for (const Condition& condition : options.where) {
      ASSIGN_OR_RETURN(const size_t column, FindColumn(names, condition.column));
      wanted[column].push_back(condition.value);
    }
    PairOutput output(sink, {names, ids, std::move(wanted), options.all_rows});
    if (options.time_column.empty()) return output;
    ASSIGN_OR_RETURN(output.time_column_, FindColumn(names, options.time_column));
    return output;
  }

  void AddBothDirections() { both_directions_ = true; }
  void CountComment() { ++summary_.comment_lines; }

  // Whether to Add the row's pair.
  bool Accept(Cells row) {
    const bool accepted = filter_.Accept(row);
    summary_.filtered_rows += !accepted;
    return accepted;
  }

  absl::Status Add(Pair pair, Cells row, uint64_t line) {
    if (!IsValid(pair.source)) return InvalidId(pair.source, "source", line);
    if (!IsValid(pair.target)) return InvalidId(pair.target, "target", line);
    if (time_column_) {
      const std::optional<double> time = ParseTime(CellAt(row, *time_column_));
      if (!time) {
        return ErrorAt(line, "the time {} is neither a number nor a date like 2024-01-31T09:30:00Z",
                       Quoted(CellAt(row, *time_column_)));
      }
      pair.time = *time;
    }
    if (pair.source == pair.target) {
      ++summary_.self_loops;
      return absl::OkStatus();
    }
    summary_.pairs += both_directions_ ? 2 : 1;
    if (both_directions_) RETURN_IF_ERROR(sink_({pair.target, pair.source, pair.time}));
    return sink_(pair);
  }

  absl::StatusOr<ReadSummary> Finish(std::string layout) {
    RETURN_IF_ERROR(filter_.Finish());
    summary_.layout = std::move(layout);
    return summary_;
  }

 private:
  PairOutput(PairSink sink, RowFilter filter) : sink_(sink), filter_(std::move(filter)) {}

  static absl::Status WrongRelation(const RelationInfo& held, const RelationInfo& wanted) {
    const bool holds_edges = held.relation == graph::Relation::kEdge;
    return Error(Code::kInvalidArgument,
                 "the file holds {}, not {}. {} --{}, or pass --force-relation", held.plural,
                 wanted.plural, holds_edges ? "Leave out" : "Pass",
                 holds_edges ? wanted.plural : held.plural);
  }

  static bool IsValid(std::string_view id) { return !id.empty() && id.size() <= limits::kIdBytes; }

  static absl::Status InvalidId(std::string_view id, std::string_view role, uint64_t line) {
    if (id.empty()) return ErrorAt(line, "the {} id is empty", role);
    return ErrorAt(line, "the {} id {} has {} bytes, and the limit is {}", role, Quoted(id),
                   id.size(), limits::kIdBytes);
  }

  PairSink sink_;
  RowFilter filter_;
  std::optional<size_t> time_column_;
  bool both_directions_ = false;
  ReadSummary summary_;
};

}  // namespace mutuals::edgelist
