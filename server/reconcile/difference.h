// What it takes to make one kind of data on a server equal to its source.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "server/reconcile/change_set.h"

namespace mutuals::reconcile {

// Counts of pairs, or of nodes.
struct Drift {
  uint64_t on_server = 0;  // Before any change.
  uint64_t added = 0;
  uint64_t changed = 0;
  uint64_t removed = 0;
  uint64_t withheld = 0;  // Removals that were found and not made.
};

struct Difference {
  // An emptied table or a cut-off file looks just like a mass removal. So this drops the removals
  // if they are over a fifth of what the server has, and over 1,000. `expected` removals have
  // another witness, and do not count.
  void GuardAgainstShrinking(uint64_t expected = 0);
  bool IsShrinking(uint64_t expected) const;
  void WithholdRemovals();

  // Every change that has not been withheld.
  ChangeSet TakeChanges();

  Drift drift;
  ChangeSet removals;
  ChangeSet others;
};

// Says what was withheld and how to let it through. `noun` is plural.
std::string DescribeWithheld(const Drift& drift, std::string_view noun);

}  // namespace mutuals::reconcile
