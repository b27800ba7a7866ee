// A condition on one label, resolved against one view so that it costs a load and a lookup.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "core/graph/label_column.h"
#include "core/rank/keep_if.h"

namespace mutuals::rank {

class LabelCondition {
 public:
  // A node passes if its value is among `values`, which rise; or if `negated`, if it is not.
  LabelCondition(const graph::LabelColumn& column, std::vector<graph::ValueId> values, bool negated)
      : column_(column),
        values_(std::move(values)),
        exact_(column.largest_id() < low_bytes_.size()),
        negated_(negated) {
    for (const graph::ValueId id : values_) low_bytes_[id % low_bytes_.size()] = true;
  }

  bool Passes(graph::Node node) const { return Lists(column_[node]) != negated_; }

  // Moves the items whose `node` passes to the front, in order.
  template <typename Item>
  std::span<Item> KeepPassing(std::span<Item> items) const {
    return KeepIf(items, [this, column = column_, negated = negated_](const Item& item) {
      return Lists(column[item.node]) != negated;
    });
  }

 private:
  bool Lists(graph::ValueId id) const {
    const bool maybe = low_bytes_[id % low_bytes_.size()];
    return exact_ ? maybe : maybe && std::ranges::binary_search(values_, id);
  }

  graph::LabelColumn::Reader column_;
  std::vector<graph::ValueId> values_;
  // Whether some value ends in each byte. For most keys that is the whole number, so it is exact.
  std::array<bool, 256> low_bytes_{};
  bool exact_;
  bool negated_;
};

}  // namespace mutuals::rank
