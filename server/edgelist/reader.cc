#include "server/edgelist/reader.h"

#include "server/edgelist/formats.h"
#include "server/edgelist/writer.h"

namespace mutuals::edgelist {

absl::StatusOr<ReadSummary> ReadPairs(FILE* file, const ReadOptions& options, PairSink sink) {
  ASSIGN_OR_RETURN(Lines lines, Lines::Open(file));
  if (Line first; lines.Preview().Next(first) && first.text.starts_with(kIncompleteStart)) {
    return absl::DataLossError("the export that wrote this file did not finish; run it again");
  }
  lines.SkipThrough(options.skip_lines);
  if (!options.delimiter && LooksLikeJson(lines)) return ReadJsonLines(lines, options, sink);
  return ReadTable(lines, options, sink);
}

}  // namespace mutuals::edgelist
