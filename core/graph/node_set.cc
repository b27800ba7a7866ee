#include "core/graph/node_set.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/graph/node_set.cc"
#include <hwy/foreach_target.h>
// These must come after foreach_target.h.
#include <hwy/contrib/algo/find-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mutuals::graph::HWY_NAMESPACE {

size_t FindInRun(const Node* members, size_t size, Node node) {
  namespace hn = hwy::HWY_NAMESPACE;
  return hn::Find(hn::ScalableTag<Node>(), node, members, size);
}

}  // namespace mutuals::graph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mutuals::graph {

HWY_EXPORT(FindInRun);

size_t Find(std::span<const Node> run, Node node) {
  return HWY_DYNAMIC_DISPATCH(FindInRun)(run.data(), run.size(), node);
}

size_t Directory::RunFor(Node node) const {
  return std::ranges::upper_bound(runs.begin() + 1, runs.end(), node, {}, &Run::lowest) -
         runs.begin() - 1;
}

bool NodeSet::Contains(Node node) const {
  if (const Bitmap bits = bitmap()) return bits.Contains(node);
  const std::span<const Node> run = RunFor(node);
  return Find(run, node) < run.size();
}

void NodeSet::PrefetchPlaceOf(Node node, bool for_search) const {
  const std::span<const Node> run = RunFor(node);
  __builtin_prefetch(run.data() + run.size());
  if (has_bitmap()) {
    __builtin_prefetch(&bitmap().WordOf(node));
  } else if (for_search) {
    // The last vector load reaches up to a line past the end.
    for (size_t i = kNodesPerLine; i < run.size() + 2 * kNodesPerLine; i += kNodesPerLine) {
      __builtin_prefetch(run.data() + i);
    }
  }
}

std::span<const Node> NodeSet::RunFor(Node node) const {
  return wide() ? directory().runs[directory().RunFor(node)].span() : narrow_span();
}

}  // namespace mutuals::graph
#endif
