// Checks a config against its database, and changes nothing.
#pragma once

#include "server/sync/database.h"
#include "server/sync/problem.h"

namespace mutuals::sync {

enum class Purpose { kRead, kFollow };

struct Preflight {
  // Fails if any problem is this severe, with a line for each.
  absl::Status Check(Problem::Severity refused) const;

  Schema schema;
  Problems problems;
};

// A wrong name or expression is FAILED_PRECONDITION. `config` must outlive the result.
absl::StatusOr<Preflight> RunPreflight(Database& database, const Config& config, Purpose purpose);

}  // namespace mutuals::sync
