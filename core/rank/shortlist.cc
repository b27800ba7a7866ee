#include "core/rank/shortlist.h"

#include <algorithm>

namespace mutuals::rank {
namespace {

constexpr uint64_t kBytesScannedPerWork = 32;

}  // namespace

Shortlist::Shortlist(std::span<const Node> nodes)
    : given_(nodes.begin(), std::ranges::lower_bound(nodes, kFirstAbsent)), size_(given_.size()) {}

Shortlist::Shortlist(const graph::LabelColumn& column, std::span<const graph::ValueId> values)
    : column_(&column), values_(values.begin(), values.end()) {
  for (const graph::ValueId id : values) size_ += column.CountOf(id);
  if (!column.indexed()) scan_work_ = values.size() * column.scan_bytes() / kBytesScannedPerWork;
}

std::vector<Node> Shortlist::Nodes(Meter& meter) const {
  meter.Spend(scan_work_ + size_);
  std::vector<Node> nodes(given_.begin(), given_.end());
  nodes.reserve(size_);
  for (const graph::ValueId id : values_) {
    if (column_->indexed()) {
      column_->NodesWith(id).ForEach([&](Node node) { nodes.push_back(node); });
    } else {
      column_->Scan(id, nodes);
    }
  }
  return nodes;
}

}  // namespace mutuals::rank
