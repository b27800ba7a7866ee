// Reads a list of pairs as people really have them: delimited text, Matrix Market or JSON Lines,
// gzipped or not. docs/files.md gives the rules.
//
// The layout is worked out from the start of the file, and every later row is held to it. Where the
// evidence allows two readings, the reader stops and names the option, as its flag, that settles
// the matter. Memory does not depend on the size of the file. Calls share no state.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/time/time.h>

#include "core/graph/node.h"
#include "server/base/status.h"
#include "server/edgelist/lines.h"

namespace mutuals::edgelist {

// A column is given by its name, or by its number from 1.
struct Condition {
  std::string column;
  std::string value;
};

// What is left unset is inferred.
struct ReadOptions {
  // What the caller takes the pairs for. A file that says otherwise is refused.
  graph::Relation relation = graph::Relation::kEdge;
  bool force_relation = false;  // --force-relation: ignore what the file says.
  // Whether a file that declares itself symmetric yields each pair in both directions.
  bool directed = false;

  std::optional<char> delimiter;  // --delimiter. A space means any run of spaces and tabs.
  std::optional<bool> header;     // --header, --no-header
  std::optional<bool> comments;   // --comments, --no-comments: whether # and % open a comment.
  uint64_t skip_lines = 0;        // --skip-lines
  std::string source_column;      // --columns. Set both or neither.
  std::string target_column;
  std::vector<std::string> node_columns;  // --columns for ReadNodes: the id, then any to take.
  bool verbatim = false;  // --verbatim: accept ids that look damaged, such as 1.2E+15 or NULL.

  // Only edges have times.
  std::string time_column;  // --time-column
  bool undated = false;     // --undated: take no times.
  // For a caller that needs only an order: any number in `time_column` is taken as it stands.
  bool any_number_is_time = false;

  // --where. A row must have one of the given values in each of the given columns.
  std::vector<Condition> where;
  bool all_rows = false;  // --all-rows: do not stop at a status column that varies.
};

// Two ids, each valid UTF-8 of 1 to limits::kIdBytes bytes. They differ, unless the target is a
// group.
struct Pair {
  std::string_view source;
  std::string_view target;
  std::optional<double> time;            // When an edge was made, in Unix seconds.
  absl::Time until = absl::UnixEpoch();  // When a snooze ends.
};

struct TimeSummary {
  std::string column;  // Its name, or else its number from 1.
  uint64_t undated_rows = 0;
  std::string
      first_fault;  // About the first time that was left out as unreadable or in the future.
};

struct ReadSummary {
  uint64_t pairs = 0;  // Repeats included.
  uint64_t self_loops = 0;
  uint64_t filtered_rows = 0;        // By `where`.
  uint64_t comment_lines = 0;        // Those below the header or the first pair.
  bool is_blank = false;             // Whether it has neither a header nor a row.
  std::string layout;                // How the file was read, in words for the user.
  std::optional<TimeSummary> times;  // If the file has a time column.
};

// The pair's text lasts only for the call. An error stops the reading.
using PairSink = absl::FunctionRef<absl::Status(const Pair&)>;

// The lines after `options.skip_lines`. Refuses an export that did not finish.
absl::StatusOr<Lines> OpenList(FILE* file, const ReadOptions& options);

// Reads `file` to its end. An error may come after any number of pairs, even all of them, so act on
// none until this has succeeded.
absl::StatusOr<ReadSummary> ReadPairs(FILE* file, const ReadOptions& options, PairSink sink);

}  // namespace mutuals::edgelist
