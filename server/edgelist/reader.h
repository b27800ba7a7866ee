// Reads a list of pairs as people really have them: delimited text, Matrix Market or JSON Lines,
// gzipped or not. docs/files.md gives the rules.
//
// The layout is worked out from the start of the file, and every later row is held to it. Where the
// evidence allows two readings, the reader stops and names the option, as its flag, that settles
// the matter. Memory does not depend on the size of the file. Calls share no state.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "server/base/status.h"
#include "server/edgelist/relation.h"

namespace mutuals::edgelist {

// What is left unset is inferred. A column is a name, or a number from 1.
struct ReadOptions {
  // What the caller takes the pairs for. A file that says otherwise is refused.
  Relation relation = Relation::kEdge;
  // Whether a file that declares itself symmetric yields each pair in both directions.
  bool directed = false;

  std::optional<char> delimiter;  // --delimiter. A space means any run of spaces and tabs.
  std::optional<bool> header;     // --header, --no-header
  std::optional<bool> comments;   // --comments, --no-comments: whether # and % open a comment.
  uint64_t skip_lines = 0;        // --skip-lines
  std::string source_column;      // --columns. Set both or neither.
  std::string target_column;
  std::string time_column;  // If set, every row needs a time there.
  bool verbatim = false;    // --verbatim: accept ids that look damaged, such as 1.2E+15 or NULL.
};

// Two different ids, each valid UTF-8 of 1 to limits::kIdBytes bytes.
struct Pair {
  std::string_view source;
  std::string_view target;
  double time = 0;  // The number in the time column, or its date as Unix seconds.
};

struct ReadSummary {
  uint64_t pairs = 0;  // Repeats included.
  uint64_t self_loops = 0;
  uint64_t comment_lines = 0;  // Those below the header or the first pair.
  std::string layout;          // How the file was read, in words for the user.
};

// The pair's text lasts only for the call. An error stops the reading.
using PairSink = absl::FunctionRef<absl::Status(const Pair&)>;

// Reads `fd` to its end. An error may come after any number of pairs, even all of them, so act on
// none until this has succeeded.
absl::StatusOr<ReadSummary> ReadPairs(int fd, const ReadOptions& options, PairSink sink);

}  // namespace mutuals::edgelist
