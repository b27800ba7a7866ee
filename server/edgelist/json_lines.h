// Reads JSON Lines: an object on each line, whose ids are strings or whole numbers. The keys that
// hold the ids are chosen on the first object, as a header's names would be.
#pragma once

#include "server/edgelist/lines.h"
#include "server/edgelist/reader.h"

namespace mutuals::edgelist {

// Whether the first line that is no comment opens JSON of any kind. Does not advance.
bool LooksLikeJson(const Lines& lines);

absl::StatusOr<ReadSummary> ReadJsonLines(Lines& lines, const ReadOptions& options, PairSink sink);

}  // namespace mutuals::edgelist
