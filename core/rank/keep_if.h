// Filtering in place, for loops whose verdicts no branch predictor could learn.
#pragma once

#include <span>

namespace mutuals::rank {

// Moves the items that `keep` accepts to the front, in order. `keep` may change them.
template <typename T, typename Keep>
std::span<T> KeepIf(std::span<T> items, Keep&& keep) {
  size_t kept = 0;
  for (T item : items) {
    const bool wanted = keep(item);
    items[kept] = item;
    kept += wanted;
  }
  return items.first(kept);
}

}  // namespace mutuals::rank
