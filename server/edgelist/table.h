// Reads the rows of delimited text or Matrix Market, holding each to the layout of the first ones.
#pragma once

#include "server/edgelist/lines.h"
#include "server/edgelist/reader.h"

namespace mutuals::edgelist {

absl::StatusOr<ReadSummary> ReadTable(Lines& lines, const ReadOptions& options, PairSink sink);

}  // namespace mutuals::edgelist
