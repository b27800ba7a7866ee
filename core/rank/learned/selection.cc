#include "core/rank/learned/selection.h"

#include <algorithm>

namespace mutuals::rank::learned {
namespace {

// Reading a node's row takes far longer than reaching it did, so only this many are read for each
// finalist: the closest, by their share.
constexpr size_t kNearestPerFinalist = 8;
// Likewise its activity, which can make up for much more distance.
constexpr size_t kClosestForActivity = 4096;

// From one up.
int16_t PriorityOf(RoughLog log) {
  return std::min<uint32_t>(static_cast<uint32_t>(log) / kPriorityStep + 1, kPriorityLimit - 1);
}

// About how fast a node has been gaining edges, as a blend of its decayed counts.
uint32_t ActivityOf(const graph::EdgeHistory& history, graph::Second now) {
  const auto counts = history.CountsAt(now);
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

  // So few are cheap to rank in full, and then no rule can change another candidate's score.
  const bool few = nodes.size() - neighborhood.strangers_begin() <= kMaxFinalists;
  finalists_ = few ? kMaxFinalists : weights.finalists;
  const size_t closest = kNearestPerFinalist * finalists_;
  const size_t by_paths = kPoolPerFinalist * finalists_;
  const size_t two_hop_end = neighborhood.two_hop_end();
  nearest_ = ChooseClosest(closest, two_hop_end, memory.nearest);
  complete_ =
      neighborhood.skipped_vias() == 0 && two_hop_end - neighborhood.strangers_begin() <= by_paths;

  // The exponents of each priority gave the best recall on public graphs.
  const auto by_closeness = [sums](Index index, uint32_t followers) {
    return RoughLogOf(sums.share(index) + 1) + (RoughLogOf(followers) >> 1) +
           (RoughLogOf(sums.count(index)) >> 2);
  };
  const std::span<const Index> considered =
      StrikeOutIneligible() ? ChooseClosest(closest, two_hop_end, memory.considered) : nearest_;
  const size_t eligible = AddToPool(by_paths, considered, by_closeness);
  // Most of the closest may have turned out not to be suggestible.
  if (eligible < by_paths && considered.size() >= closest) {
    pool_ = {};
    AddToPool(by_paths, ChooseClosest(SIZE_MAX, two_hop_end, memory.considered), by_closeness);
  }
  if (weights.inputs.times) AddMostActive();
  if (neighborhood.has_groups()) AddFromGroups();
}

void Selection::AddMostActive() {
  const graph::Timeline& timeline = search_.view.timeline();
  const std::span<const Node> nodes = neighborhood_.nodes();
  const PathSums sums = neighborhood_.path_sums();
  const std::span<const Index> remaining = Remaining(kClosestForActivity);
  search_.meter.Spend(remaining.size() * kLookupWork);
  for (size_t i = 0; i < remaining.size(); ++i) {
    if (i + kRowsAhead < remaining.size()) timeline.Prefetch(nodes[remaining[i + kRowsAhead]]);
    const uint32_t activity = ActivityOf(timeline[nodes[remaining[i]]].edges, neighborhood_.now());
    memory_.priorities[i] =
        activity == 0
            ? 0
            : PriorityOf(RoughLogOf(activity) + RoughLogOf(sums.share(remaining[i]) + 1) / 4);
  }
  // Those that turn out not to be suggestible leave a few places empty, which spares reading rows.
  const std::span<Index> added = TakeBest(kPoolByActivity, remaining);
  const auto kept = KeepIf(added, [&](Index index) {
    return search_.eligibility.Check(nodes[index], search_.view.In(nodes[index]), kRowReasons) == 0;
  });
  pool_ = pool_.first(pool_.size() - added.size() + kept.size());
}

void Selection::AddFromGroups() {
  const PathSums sums = neighborhood_.path_sums();
  const auto members = [&] {
    return KeepIf(Remaining(SIZE_MAX),
                  [&](Index index) { return neighborhood_.GroupShareOf(index) > 0; });
  };
  AddToPool(kPoolByGroups, members(), [&](Index index, uint32_t followers) {
    return RoughLogOf(neighborhood_.GroupShareOf(index)) + RoughLogOf(followers + 1) / 2 +
           RoughLogOf(sums.count(index) + 1);
  });
  // Where groups say little, a newcomer is best served by their best known members.
  AddToPool(kPoolByFollowers, members(),
            [](Index /*index*/, uint32_t followers) { return RoughLogOf(followers + 1); });
}

std::span<Index> Selection::ChooseClosest(size_t count, size_t end, Memory::Indexes& chosen) {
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

// The closest `count` of the strangers that are neither struck out nor in the pool.
std::span<Index> Selection::Remaining(size_t count) {
  for (const Index index : pool_) memory_.closeness[index] = 0;
  return ChooseClosest(count, neighborhood_.nodes().size(), memory_.considered);
}

// It asks `log_priority(index, its number of followers)` of each, and returns how many were
// eligible.
template <typename LogPriority>
size_t Selection::AddToPool(size_t limit, std::span<const Index> considered,
                            LogPriority&& log_priority) {
  search_.meter.Spend(considered.size() * kLookupWork);
  const graph::View::Rows rows = search_.view.incoming_rows();
  const Eligibility& eligibility = search_.eligibility;
  const Node* const nodes = neighborhood_.nodes().data();
  int16_t* const priorities = memory_.priorities.data();
  size_t eligible = 0;
  for (size_t i = 0; i < considered.size(); ++i) {
    if (i + kRowsAhead < considered.size()) rows.Prefetch(nodes[considered[i + kRowsAhead]]);
    const Node node = nodes[considered[i]];
    const graph::NodeSet followers = rows[node];
    const int16_t priority = PriorityOf(log_priority(considered[i], followers.size()));
    priorities[i] = eligibility.Check(node, followers, kRowReasons) == 0 ? priority : 0;
    eligible += priorities[i] != 0;
  }
  TakeBest(limit, considered);
  return eligible;
}

// Adds those of `considered` that have the highest priorities to the pool, and returns them.
std::span<Index> Selection::TakeBest(size_t limit, std::span<const Index> considered) {
  Index* const end = memory_.pool.data() + pool_.size();
  const auto priorities = std::span(memory_.priorities).first(considered.size());
  const std::span<Index> added(end, ChooseHighest(priorities, limit, Ties::kOut, end));
  for (Index& each : added) each = considered[each];
  pool_ = {memory_.pool.data(), pool_.size() + added.size()};
  return added;
}

}  // namespace mutuals::rank::learned
