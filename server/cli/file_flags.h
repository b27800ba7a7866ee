// Flags that the commands which read or write lists share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/cli/command_line.h"
#include "server/edgelist/node_table.h"
#include "server/edgelist/reader.h"

namespace mutuals::cli {

// What a list holds: the pairs of a relation, unless it has a `table`.
struct Contents {
  std::string_view name() const;  // As its flag spells it.

  graph::Relation relation = graph::Relation::kEdge;
  std::optional<edgelist::NodeTable> table;
};

// A switch for each kind of list but edges, which are the default: --blocks, --labels.
struct ContentsFlags {
  void Bind(CommandLine& line);
  absl::StatusOr<Contents> ToContents() const;

  std::array<bool, std::size(graph::kRelations)> chosen{};
  bool labels = false;
  bool visibility = false;
};

// Which rows of a file to take, and how to read one that is ambiguous.
struct InputFlags {
  void Bind(CommandLine& line);
  absl::StatusOr<edgelist::ReadOptions> ToOptions(const Contents& contents = {}) const;

  std::vector<std::string> where;
  bool all_rows = false;
  std::string time_column;
  bool undated = false;
  std::string columns;
  std::string delimiter;
  bool header = false;
  bool no_header = false;
  bool comments = false;
  bool no_comments = false;
  uint32_t skip_lines = 0;
  bool verbatim = false;
  bool force_relation = false;
};

}  // namespace mutuals::cli
