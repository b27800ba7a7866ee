// A condition on one label, resolved against one view so that it costs a load and a lookup.
#pragma once

#include <algorithm>
#include <bitset>
#include <vector>

#include "core/graph/label_column.h"

namespace mutuals::rank {

class LabelCondition {
 public:
  // A node passes if its value is among `values`, or if `negated`, if it is not.
  LabelCondition(const graph::LabelColumn& column, std::vector<graph::ValueId> values, bool negated)
      : column_(&column), values_(std::move(values)), negated_(negated) {
    std::ranges::sort(values_);
    for (const graph::ValueId id : values_) {
      if (id < small_values_.size()) small_values_.set(id);
    }
  }

  bool Passes(graph::Node node) const {
    const graph::ValueId id = (*column_)[node];
    const bool listed =
        id < small_values_.size() ? small_values_[id] : std::ranges::binary_search(values_, id);
    return listed != negated_;
  }

 private:
  const graph::LabelColumn* column_;
  // Most keys have no other, and then Passes has no branch to mispredict.
  std::bitset<256> small_values_;
  std::vector<graph::ValueId> values_;
  bool negated_;
};

}  // namespace mutuals::rank
