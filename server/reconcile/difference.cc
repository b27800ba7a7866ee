#include "server/reconcile/difference.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace mutuals::reconcile {

bool Difference::IsShrinking(uint64_t expected) const {
  const uint64_t unexpected = drift.removed - std::min(drift.removed, expected);
  return unexpected > 1'000 && unexpected > drift.on_server / 5;
}

void Difference::GuardAgainstShrinking(uint64_t expected) {
  if (IsShrinking(expected)) WithholdRemovals();
}

void Difference::WithholdRemovals() {
  drift.withheld += std::exchange(drift.removed, 0);
  removals = {};
}

ChangeSet Difference::TakeChanges() {
  others.Splice(std::exchange(removals, {}));
  return std::exchange(others, {});
}

std::string DescribeWithheld(const Drift& drift, std::string_view noun) {
  return fmt::format(
      "withheld the removal of {} of the server's {} {}; if they are really gone, run it again "
      "with --allow-shrink",
      fmt::group_digits(drift.withheld), fmt::group_digits(drift.on_server), noun);
}

}  // namespace mutuals::reconcile
