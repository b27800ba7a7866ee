// The part of ReadPairs and ReadNodes that reads JSON Lines.
#pragma once

#include "server/edgelist/lines.h"
#include "server/edgelist/node_reader.h"
#include "server/edgelist/reader.h"

namespace mutuals::edgelist {

// Whether the first line that is no comment opens JSON of any kind. Does not advance.
bool LooksLikeJson(const Lines& lines);

// Reads the objects as a table with a column for each key. A null or absent key is an empty cell.
absl::StatusOr<ReadSummary> ReadJsonLines(Lines& lines, const ReadOptions& options, PairSink sink);

// Here a null is an empty cell, and an absent key is no cell.
absl::StatusOr<ReadSummary> ReadJsonNodes(Lines& lines, NodeTable table, const ReadOptions& options,
                                          NodeSink sink);

}  // namespace mutuals::edgelist
