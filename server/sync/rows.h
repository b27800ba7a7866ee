// Reads the rows of the queries in queries.h. Where a value is in doubt, it fails closed.
#pragma once

#include <optional>
#include <string>

#include "server/pq/connection.h"
#include "server/reconcile/node_comparison.h"
#include "server/reconcile/pair_comparison.h"
#include "server/sync/config.h"

namespace mutuals::sync {

// For the log.
inline constexpr char kWhySkipped[] =
    "skipped for an id that is NULL, empty, over 256 bytes or not UTF-8, or for one user twice";

bool IsUsableId(std::string_view id);

class RowReader {
 public:
  struct Pair {
    reconcile::PairIds ids;
    graph::Time time;
    bool names_erased_user = false;
    // Whether its users are neither erased nor, where that matters, withdrawn.
    bool is_allowed = false;
  };

  explicit RowReader(const TableConfig& config);

  // Each gives nothing for a row that must be skipped. Ids last until the next call.

  // The ids of a row as the server knows them.
  std::optional<reconcile::PairIds> ToIds(std::string_view first, std::string_view second);
  std::optional<Pair> ReadPair(const pq::Row& row);
  std::optional<v1::NodeState> ReadUser(const pq::Row& row) const;

 private:
  graph::Time ReadTime(const pq::Row& row, int column) const;

  const TableConfig& config_;
  const graph::Time latest_;
  std::string group_;
};

reconcile::NodeScope ScopeOf(const TableConfig& nodes);

// For two rows of one user: whatever either forbids is forbidden.
void MergeUsers(const v1::NodeState& later, v1::NodeState& earlier);

}  // namespace mutuals::sync
