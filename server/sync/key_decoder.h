// Turns the messages of `pgoutput`, version 1, into the keys that they change. Not thread-safe.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/metrics/registry.h"
#include "server/sync/key.h"
#include "server/sync/rows.h"
#include "server/sync/schema.h"
#include "server/sync/wire_reader.h"

namespace mutuals::sync {

class KeyDecoder {
 public:
  explicit KeyDecoder(metrics::Counter& skipped_rows) : skipped_rows_(skipped_rows) {}

  void SetSchema(std::shared_ptr<const Schema> schema);

  // Appends the keys of one message. For a commit, it gives the place in the log just after it.
  absl::StatusOr<std::optional<uint64_t>> Decode(WireReader& message, Spool& keys);

 private:
  struct Column {
    std::string name;
    // Whether an update or a delete carries its old value.
    bool is_identity = false;
  };

  // One of the config's tables, as a relation's rows supply it.
  struct Use {
    const Table* table = nullptr;
    RowReader reader;
    // The places of its id columns in a row. Empty if one is missing.
    std::vector<size_t> columns;
    bool has_old_ids = false;
  };

  // A table or a partition.
  struct Relation {
    std::vector<Column> columns;
    std::vector<Use> uses;
  };

  // A value is absent if an update left it alone, and empty if it is NULL.
  using Values = std::vector<std::optional<std::string_view>>;

  void ReadRelation(WireReader& message);
  void FindUses(uint32_t oid, Relation& relation) const;
  absl::Status ReadRowChange(char action, WireReader& message, Spool& keys);
  absl::Status ReadTruncation(WireReader& message, Spool& keys);
  absl::Status AddKeys(Use& use, bool had_row, Spool& keys);

  metrics::Counter& skipped_rows_;
  std::shared_ptr<const Schema> schema_;
  absl::flat_hash_map<uint32_t, Relation> relations_;
  uint32_t xid_ = 0;
  // Of the message in hand. Each is empty if it has no such row.
  Values old_row_;
  Values new_row_;
};

}  // namespace mutuals::sync
