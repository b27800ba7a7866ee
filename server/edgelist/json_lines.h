// The part of ReadPairs that reads JSON Lines.
#pragma once

#include "server/edgelist/lines.h"
#include "server/edgelist/reader.h"

namespace mutuals::edgelist {

// Whether the first line that is no comment opens JSON of any kind. Does not advance.
bool LooksLikeJson(const Lines& lines);

// Reads the objects as a table with a column for each key. A null or absent key is an empty cell.
absl::StatusOr<ReadSummary> ReadJsonLines(Lines& lines, const ReadOptions& options, PairSink sink);

}  // namespace mutuals::edgelist
