// The file that says which tables a server mirrors. docs/sync.md describes it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mutuals/v1/mutuals.pb.h"
#include "server/base/status.h"
#include "server/sync/kind.h"

namespace mutuals::sync {

struct TableConfig {
  Kind kind = Kind::kNodes;
  // Names, as they were written.
  std::string table;
  std::vector<std::string> id_columns;
  // Goes before the id of each group.
  std::string prefix;

  // SQL over one row. Each is empty if it was left out.
  std::string where;
  std::string time;  // An edge's `time`, or a node's `active`.
  std::string erased;
  std::string suggestible;
  std::string usable_as_mutual;
  std::map<std::string, std::string> labels;
};

struct Config {
  bool Has(Kind kind) const;
  // Null without [nodes].
  const TableConfig* nodes() const { return Has(Kind::kNodes) ? &tables.front() : nullptr; }

  // It may hold a password, so it goes in no message.
  std::string database;
  // Of the feed, the slot and the publication. It needs no escaping in SQL.
  std::string name = "mutuals";
  std::optional<v1::Policy> policy;
  // In the order of their kinds.
  std::vector<TableConfig> tables;
};

// An error names the file, the line and the cause.
absl::StatusOr<Config> ReadConfig(const std::string& path);

}  // namespace mutuals::sync
