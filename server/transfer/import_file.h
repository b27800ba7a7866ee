// Reads a file that is to be imported, and checks it against what the server can take.
#pragma once

#include <optional>
#include <string>

#include "mutuals/v1/mutuals.pb.h"
#include "server/edgelist/node_reader.h"
#include "server/edgelist/reader.h"
#include "server/transfer/callbacks.h"

namespace mutuals::transfer {

struct ImportFile {
  // May be "-".
  std::string path;
  // With this, the file holds nodes and not pairs.
  std::optional<edgelist::NodeTable> table;
  // The server's kind of graph decides `directed`.
  edgelist::ReadOptions options;
};

// Takes the change that a row of a table of nodes stands for.
using ChangeSink = absl::FunctionRef<absl::Status(const v1::Change&)>;

// Calls one of the two sinks with each row. Act on none until this has succeeded.
absl::StatusOr<edgelist::ReadSummary> ReadImportFile(const ImportFile& file,
                                                     const v1::GetStatsResponse& stats,
                                                     edgelist::PairSink pairs, ChangeSink changes,
                                                     ProgressFn progress);

// When an edge was made, or when a snooze ends.
std::optional<absl::Time> TimeOf(graph::Relation relation, const edgelist::Pair& pair);

}  // namespace mutuals::transfer
