// How sync reports to its caller, on the caller's thread.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/reconcile/difference.h"
#include "server/sync/kind.h"

namespace mutuals::sync {

// What one reconcile found.
struct Summary {
  // Otherwise it fails, with a line for each kind.
  absl::Status CheckNothingWithheld() const {
    std::vector<std::string> lines;
    for (const auto& [kind, found] : drift) {
      if (found.withheld > 0) lines.push_back(DescribeWithheld(found, InfoOf(kind).plural));
    }
    if (lines.empty()) return absl::OkStatus();
    return Error(Code::kFailedPrecondition, "{}", fmt::join(lines, "\n"));
  }

  bool policy_differed = false;
  // For each kind that the config lists.
  std::map<Kind, reconcile::Drift> drift;
  uint64_t skipped_rows = 0;
};

struct Observer {
  // Of the reconcile that is under way.
  std::function<void(uint64_t rows_read, uint64_t changes_sent)> on_progress;
  std::function<void(const Summary&)> on_reconciled;
};

}  // namespace mutuals::sync
