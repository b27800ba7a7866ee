// The SQL that reads a config's tables. A reconcile and the stream ask the same queries, one of
// every row and the other of a few keys, so they cannot disagree. rows.h reads the results.
#pragma once

#include <string>
#include <vector>

#include "server/sync/schema.h"

namespace mutuals::sync {

// A row for each user who is not erased: the id, whether `where` holds, the two visibility
// settings, the last activity, and each label. For any other table, one for each row that counts:
// two ids; the time, if it has one; and with [nodes], whether its users exist and whether their
// standing allows it.
std::string AllRowsQuery(const Schema& schema, const Table& table);
// Those of the rows whose ids are in the arrays $1, and for pairs $2, side by side.
std::string RowsByKeyQuery(const Schema& schema, const Table& table);
// The two ids of each row that counts, and whose id `column` is in the array $1.
std::string KeysByUserQuery(const Table& table, size_t column);

// A query that fails if one of the operator's expressions is wrong, or has the wrong type.
struct ExpressionCheck {
  std::string key;
  std::string query;
};
std::vector<ExpressionCheck> ExpressionChecks(const Table& table);

}  // namespace mutuals::sync
