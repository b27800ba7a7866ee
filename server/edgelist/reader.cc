#include "server/edgelist/reader.h"

#include "server/edgelist/json_lines.h"
#include "server/edgelist/lines.h"
#include "server/edgelist/table.h"

namespace mutuals::edgelist {

absl::StatusOr<ReadSummary> ReadPairs(int fd, const ReadOptions& options, PairSink sink) {
  ASSIGN_OR_RETURN(Lines lines, Lines::Open(fd));
  lines.SkipThrough(options.skip_lines);
  if (!options.delimiter && LooksLikeJson(lines)) return ReadJsonLines(lines, options, sink);
  return ReadTable(lines, options, sink);
}

}  // namespace mutuals::edgelist
