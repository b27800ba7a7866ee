// Flags that the commands which read or write lists of pairs share.
#pragma once

#include <cstdint>
#include <string>

#include "server/cli/command_line.h"
#include "server/edgelist/reader.h"

namespace mutuals::cli {

struct RelationFlags {
  void Bind(CommandLine& line);
  absl::StatusOr<edgelist::Relation> ToRelation() const;

  bool blocks = false;
  bool dismissals = false;
};

// What settles a file that the reader cannot work out.
struct LayoutFlags {
  void Bind(CommandLine& line);
  absl::StatusOr<edgelist::ReadOptions> ToOptions() const;

  std::string columns;
  std::string delimiter;
  bool header = false;
  bool no_header = false;
  bool comments = false;
  bool no_comments = false;
  uint32_t skip_lines = 0;
  bool verbatim = false;
};

}  // namespace mutuals::cli
