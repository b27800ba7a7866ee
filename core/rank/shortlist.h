// A list that holds every node that a query may suggest. Going through a short one is far quicker
// than any search, since rules that few pass leave a search nothing to prune by.
#pragma once

#include <span>
#include <vector>

#include "core/graph/label_column.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"

namespace mutuals::rank {

class Shortlist {
 public:
  // What it costs to check and score a typical node from its own side.
  static constexpr uint64_t kWorkPerNode = 8 * kLookupWork;

  // Rising. Those that the graph does not have are left out.
  explicit Shortlist(std::span<const Node> nodes);
  // The nodes that have one of `values`, which are distinct.
  Shortlist(const graph::LabelColumn& column, std::span<const graph::ValueId> values);

  size_t size() const { return size_; }
  // To find its nodes, and to score them all as well.
  uint64_t scan_work() const { return scan_work_; }
  uint64_t work() const { return scan_work_ + size_ * kWorkPerNode; }

  std::vector<Node> Nodes(Meter& meter) const;

 private:
  std::span<const Node> given_;
  const graph::LabelColumn* column_ = nullptr;
  absl::InlinedVector<graph::ValueId, 2> values_;
  size_t size_ = 0;
  uint64_t scan_work_ = 0;
};

}  // namespace mutuals::rank
