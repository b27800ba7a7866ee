#include "server/transfer/import_file.h"

#include "server/base/input_file.h"
#include "server/client/graph_kind.h"
#include "server/transfer/node_changes.h"

namespace mutuals::transfer {
namespace {

constexpr uint64_t kRowsPerReport = 10'000;

absl::StatusOr<edgelist::ReadSummary> Read(const ImportFile& file,
                                           const v1::GetStatsResponse& stats,
                                           edgelist::PairSink pairs, ChangeSink changes,
                                           ProgressFn progress) {
  ASSIGN_OR_RETURN(const InputFile input, InputFile::Open(file.path));
  edgelist::ReadOptions options = file.options;
  options.directed = !graph::IsSymmetric(client::KindOf(stats), options.relation);
  uint64_t rows = 0;
  const auto count_row = [&] {
    if (++rows % kRowsPerReport == 0) progress(rows, input.FractionRead());
  };
  if (!file.table) {
    return edgelist::ReadPairs(input.stream(), options, [&](const edgelist::Pair& pair) {
      count_row();
      return pairs(pair);
    });
  }
  NodeChanges checked(*file.table, options, stats);
  return edgelist::ReadNodes(input.stream(), *file.table, options,
                             [&](const edgelist::NodeRow& row) {
                               count_row();
                               v1::Change change;
                               RETURN_IF_ERROR(checked.Fill(row, change));
                               return changes(change);
                             });
}

}  // namespace

absl::StatusOr<edgelist::ReadSummary> ReadImportFile(const ImportFile& file,
                                                     const v1::GetStatsResponse& stats,
                                                     edgelist::PairSink pairs, ChangeSink changes,
                                                     ProgressFn progress) {
  absl::StatusOr<edgelist::ReadSummary> summary = Read(file, stats, pairs, changes, progress);
  if (summary.ok()) return summary;
  return Error(summary.status().code(), "{}: {}. Nothing was imported.",
               InputFile::NameOf(file.path), MessageOf(summary.status()));
}

std::optional<absl::Time> TimeOf(graph::Relation relation, const edgelist::Pair& pair) {
  if (relation == graph::Relation::kSnooze) return pair.until;
  if (!pair.time) return std::nullopt;
  return absl::FromUnixSeconds(static_cast<int64_t>(*pair.time));
}

}  // namespace mutuals::transfer
