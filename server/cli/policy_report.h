// The policy as `policy` and `stats` show it.
#pragma once

#include <fmt/format.h>

#include "mutuals/v1/mutuals.pb.h"
#include "server/cli/output.h"
#include "server/cli/times.h"

namespace mutuals::cli {

// A row for each part that is set.
inline Table PolicyRows(const v1::Policy& policy) {
  Table rows;
  std::vector<std::string> keys;
  for (const std::string& key : policy.must_match()) keys.push_back(Printable(key));
  if (!keys.empty()) rows.push_back({"must match", fmt::to_string(fmt::join(keys, ", "))});
  if (policy.has_removal_cooldown()) {
    rows.push_back({"removal cooldown", FormatSpan(policy.removal_cooldown())});
  }
  return rows;
}

}  // namespace mutuals::cli
