#include "core/rank/learned/selection.h"

#include <algorithm>

namespace mutuals::rank::learned {
namespace {

// Reading a node's row takes far longer than reaching it did, so only this many are read for each
// finalist: the closest, by their share.
constexpr size_t kNearestPerFinalist = 8;

// About how fast a node has been gaining edges, as a blend of its decayed counts.
uint32_t ActivityOf(const graph::Timeline& timeline, Node node) {
  const auto counts = timeline[node].edges.CountsAt(timeline.clock());
  const float blend = 4 * counts[0] + 2 * counts[1] + counts[2] + counts[3] / 8;
  return static_cast<uint32_t>(std::min(blend * 1024, 0x1p30F));
}

}  // namespace

Selection::Selection(const Search& search, const Neighborhood& neighborhood, const Weights& weights,
                     Memory& memory)
    : search_(search), neighborhood_(neighborhood), memory_(memory) {
  const std::span<const Node> nodes = neighborhood.nodes();
  const PathSums sums = neighborhood.path_sums();
  search.meter.Spend(nodes.size());
  RateCloseness({sums.packed, nodes.size()}, memory.closeness.data());
  std::fill_n(memory.closeness.begin(), neighborhood.strangers_begin(), 0);

  const size_t closest = kNearestPerFinalist * weights.finalists;
  const size_t by_paths = kPoolPerFinalist * weights.finalists;
  const size_t two_hop_end = neighborhood.two_hop_end();
  nearest_ = ChooseClosest(closest, two_hop_end, memory.nearest);
  complete_ =
      neighborhood.skipped_vias() == 0 && two_hop_end - neighborhood.strangers_begin() <= by_paths;

  // The exponents of each priority gave the best recall on public graphs.
  AddToPool(
      by_paths,
      StrikeOutIneligible() ? ChooseClosest(closest, two_hop_end, memory.considered) : nearest_,
      [sums](Index index, uint32_t followers) {
        return RoughLogOf(sums.share(index) + 1) + (RoughLogOf(followers) >> 1) +
               (RoughLogOf(sums.count(index)) >> 2) + 1;
      });
  if (weights.inputs.times) {
    AddToPool(kPoolByActivity, Remaining(), [&](Index index, uint32_t /*followers*/) {
      const uint32_t activity = ActivityOf(search.view.timeline(), nodes[index]);
      return activity == 0 ? 0 : RoughLogOf(activity) + RoughLogOf(sums.share(index) + 1) / 4 + 1;
    });
  }
  if (neighborhood.has_groups()) {
    AddToPool(kPoolByGroups, Remaining(), [&](Index index, uint32_t followers) {
      const uint32_t share = neighborhood.GroupShareOf(index);
      return share == 0 ? 0
                        : RoughLogOf(share) + RoughLogOf(followers + 1) / 2 +
                              RoughLogOf(sums.count(index) + 1) + 1;
    });
    // Where groups say little, a newcomer is best served by their best known members.
    AddToPool(kPoolByFollowers, Remaining(), [&](Index index, uint32_t followers) {
      return neighborhood.GroupShareOf(index) == 0 ? 0 : RoughLogOf(followers + 1);
    });
  }
}

std::span<const Index> Selection::ChooseClosest(size_t count, size_t end, Memory::Indexes& chosen) {
  const auto closeness = std::span(memory_.closeness).first(end);
  return {chosen.data(), ChooseHighest(closeness, count, Ties::kIn, chosen.data())};
}

// Returns false if there can have been none but those that their rows rule out.
bool Selection::StrikeOutIneligible() {
  const Eligibility& eligibility = search_.eligibility;
  const std::span<const Node> nodes = neighborhood_.nodes();
  // A walk by way of friends leaves out the viewer and its friends, who are always listed.
  const bool some_listed =
      eligibility.listed_count() > 1 + search_.sources.size() || neighborhood_.has_groups();
  if (some_listed) {
    search_.meter.Spend(eligibility.listed_count());
    const NodeIndex index(search_, nodes);
    eligibility.ForEachListed([&](Node node) {
      if (index.positions()[node] != 0) memory_.closeness[index.positions()[node] - 1] = 0;
    });
  }
  const Reasons unlisted = eligibility.unlisted_reasons();
  const uint32_t required = search_.query.RequiredMutuals();
  if (unlisted == 0 && required == 0) return some_listed;
  search_.meter.Spend(nodes.size() * kLookupWork);
  for (size_t i = neighborhood_.strangers_begin(); i < nodes.size(); ++i) {
    const size_t most_mutuals = neighborhood_.path_sums().count(i) + neighborhood_.skipped_vias();
    if (most_mutuals < required || eligibility.Check(nodes[i], {}, unlisted) != 0)
      memory_.closeness[i] = 0;
  }
  return true;
}

// Every stranger that is neither struck out nor in the pool.
std::span<const Index> Selection::Remaining() {
  for (const Index index : pool_) memory_.closeness[index] = 0;
  return ChooseClosest(SIZE_MAX, neighborhood_.nodes().size(), memory_.considered);
}

// `log_priority(index, its number of followers)` is zero for a node that is not to be taken.
template <typename LogPriority>
void Selection::AddToPool(size_t limit, std::span<const Index> considered,
                          LogPriority&& log_priority) {
  search_.meter.Spend(considered.size() * kLookupWork);
  const graph::View::Rows rows = search_.view.incoming_rows();
  const Eligibility& eligibility = search_.eligibility;
  const Node* const nodes = neighborhood_.nodes().data();
  const auto priorities = std::span(memory_.priorities).first(considered.size());
  for (size_t i = 0; i < considered.size(); ++i) {
    if (i + kRowsAhead < considered.size()) rows.Prefetch(nodes[considered[i + kRowsAhead]]);
    const Node node = nodes[considered[i]];
    const graph::NodeSet followers = rows[node];
    const uint32_t log = log_priority(considered[i], followers.size());
    const uint32_t priority =
        std::min<uint32_t>((log + kPriorityStep - 1) / kPriorityStep, kPriorityLimit - 1);
    priorities[i] = eligibility.Check(node, followers, kRowReasons) == 0 ? priority : 0;
  }
  Index* const added = memory_.pool.data() + pool_.size();
  const size_t count = ChooseHighest(priorities, limit, Ties::kOut, added);
  for (Index& each : std::span(added, count)) each = considered[each];
  pool_ = {memory_.pool.data(), pool_.size() + count};
}

}  // namespace mutuals::rank::learned
