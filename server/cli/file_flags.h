// Flags that the commands which read or write lists of pairs share.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "server/cli/command_line.h"
#include "server/edgelist/reader.h"

namespace mutuals::cli {

// A switch for each relation but edges, which are the default: --blocks, --dismissals.
struct RelationFlags {
  void Bind(CommandLine& line);
  absl::StatusOr<graph::Relation> ToRelation() const;

  std::array<bool, std::size(graph::kRelations)> chosen{};
};

// Which rows of a file to take, and how to read one that is ambiguous.
struct InputFlags {
  void Bind(CommandLine& line);
  absl::StatusOr<edgelist::ReadOptions> ToOptions() const;

  std::vector<std::string> where;
  bool all_rows = false;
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
