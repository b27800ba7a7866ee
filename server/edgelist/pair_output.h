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
#include "server/edgelist/time_column.h"

namespace mutuals::edgelist {

class PairOutput {
 public:
  // `names` must outlive the result. Fails if the columns are not those that `options` expects.
  static absl::StatusOr<PairOutput> Create(const Names& names, const IdColumns& ids,
                                           std::optional<size_t> unnamed_time_column,
                                           const ReadOptions& options, PairSink sink) {
    if (ids.relation && ids.relation != options.relation && !options.force_relation) {
      return WrongRelation(InfoOf(*ids.relation), InfoOf(options.relation));
    }
    RowFilter::Conditions wanted;
    for (const Condition& condition : options.where) {
      ASSIGN_OR_RETURN(const size_t column, FindColumn(names, condition.column));
      wanted[column].push_back(condition.value);
    }
    RowFilter filter(names, ids, std::move(wanted), options.all_rows);
    ASSIGN_OR_RETURN(TimeColumn times,
                     TimeColumn::Create(names, ids, unnamed_time_column, options));
    // Times that were told only by their looks may yet be those of a status.
    const bool is_guess = names.empty() && options.time_column.empty();
    if (times.index() && !is_guess) filter.AllowGaps(*times.index());
    PairOutput output(sink, std::move(filter), std::move(times));
    output.targets_are_groups_ = options.relation == graph::Relation::kMembership;
    if (options.relation == graph::Relation::kSnooze) {
      constexpr size_t kWithoutHeader = 2;
      output.until_column_ =
          names.empty() ? kWithoutHeader : FindColumn(names, kUntilColumn).value_or(SIZE_MAX);
      if (output.until_column_ == SIZE_MAX) {
        return Error(Code::kInvalidArgument, "snoozes need one column named {}", kUntilColumn);
      }
    }
    return output;
  }

  void AddBothDirections() { both_directions_ = !targets_are_groups_; }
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
    if (until_column_) {
      const std::optional<absl::Time> until = ParseDate(CellAt(row, *until_column_));
      if (!until || *until < kEarliest || *until > kLatest) {
        return ErrorAt(line, "until must be a time such as 2030-01-31T09:30:00Z, not {}",
                       Quoted(CellAt(row, *until_column_)));
      }
      pair.until = *until;
    }
    if (pair.source == pair.target && !targets_are_groups_) {
      ++summary_.self_loops;
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(times_.Read(row, line, pair));
    summary_.pairs += both_directions_ ? 2 : 1;
    if (both_directions_) RETURN_IF_ERROR(sink_({pair.target, pair.source, pair.time, pair.until}));
    return sink_(pair);
  }

  absl::StatusOr<ReadSummary> Finish(std::string layout) {
    RETURN_IF_ERROR(filter_.Finish());
    ASSIGN_OR_RETURN(summary_.times, times_.Finish(summary_.pairs / (both_directions_ ? 2 : 1)));
    summary_.layout = std::move(layout);
    return summary_;
  }

 private:
  // What a Timestamp holds: the years 1 to 9999.
  static constexpr absl::Time kEarliest = absl::FromUnixSeconds(-62'135'596'800);
  static constexpr absl::Time kLatest = absl::FromUnixMicros(253'402'300'799'999'999);

  PairOutput(PairSink sink, RowFilter filter, TimeColumn times)
      : sink_(sink), filter_(std::move(filter)), times_(std::move(times)) {}

  static absl::Status WrongRelation(const RelationInfo& held, const RelationInfo& wanted) {
    const bool holds_edges = held.relation == graph::Relation::kEdge;
    return Error(Code::kInvalidArgument,
                 "the file holds {}, not {}. {} --{}, or pass --force-relation", held.plural,
                 wanted.plural, holds_edges ? "Leave out" : "Pass",
                 ShortName(holds_edges ? wanted.relation : held.relation));
  }

  static bool IsValid(std::string_view id) { return !id.empty() && id.size() <= limits::kIdBytes; }

  static absl::Status InvalidId(std::string_view id, std::string_view role, uint64_t line) {
    if (id.empty()) return ErrorAt(line, "the {} id is empty", role);
    return ErrorAt(line, "the {} id {} has {} bytes, and the limit is {}", role, Quoted(id),
                   id.size(), limits::kIdBytes);
  }

  PairSink sink_;
  RowFilter filter_;
  TimeColumn times_;
  std::optional<size_t> until_column_;
  bool targets_are_groups_ = false;
  bool both_directions_ = false;
  ReadSummary summary_;
};

}  // namespace mutuals::edgelist
