// Reads a table with a row for each node: delimited text or JSON Lines, gzipped or not. The header
// names the id's column first. docs/files.md gives the rules. Calls share no state.
#pragma once

#include <span>
#include <string_view>

#include "server/edgelist/node_table.h"
#include "server/edgelist/reader.h"

namespace mutuals::edgelist {

// Each text is valid UTF-8 of up to limits::kIdBytes bytes, and only a value can be empty.
struct NodeRow {
  struct Cell {
    std::string_view key;
    std::string_view value;  // Empty for a null.
  };

  std::string_view id;
  std::span<const Cell> cells;  // Without the keys that a JSON object leaves out.
};

// The row's text lasts only for the call. An error stops the reading, and gets the row's line.
using NodeSink = absl::FunctionRef<absl::Status(const NodeRow&)>;

// As with ReadPairs, act on no row until this has succeeded. The summary counts rows as `pairs`.
absl::StatusOr<ReadSummary> ReadNodes(FILE* file, NodeTable table, const ReadOptions& options,
                                      NodeSink sink);

}  // namespace mutuals::edgelist
