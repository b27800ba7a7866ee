#include "core/rank/learned/features.h"

#include <algorithm>

#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {
namespace {

constexpr size_t kSizesBegin = kSignalCount;
constexpr size_t kTimesBegin = kSizesBegin + kFeatureBlock;
constexpr size_t kGroupsBegin = kTimesBegin + kFeatureBlock;
constexpr size_t kWeightedBegin = kGroupsBegin + kFeatureBlock;
static_assert(kWeightedBegin + kFeatureBlock == kFeatureCount);

constexpr int32_t kWhole = 1 << kWholeBits;
// Taking logarithms and running a network.
constexpr uint64_t kCandidateWork = 2 * kLookupWork;

using Block = std::array<int32_t, kFeatureBlock>;

void Store(const Block& block, size_t begin, Counts& row) { std::ranges::copy(block, &row[begin]); }

template <typename... Values>
Block BlockOf(Values... values) {
  static_assert(sizeof...(values) == kFeatureBlock);
  return {static_cast<int32_t>(values)...};
}

void CountSizes(const Search& search, const Neighborhood& neighborhood, std::span<const Index> pool,
                Counts* rows) {
  const graph::View& view = search.view;
  const PathSums sums = neighborhood.path_sums();
  uint32_t paths_among_friends = 0;
  for (size_t via = 0; via < search.vias.size(); ++via) {
    paths_among_friends += sums.count(via) - 1;
  }
  for (const Index index : pool) {
    const Node node = neighborhood.nodes()[index];
    const uint32_t followers = view.In(node).size();
    const uint32_t paths = sums.count(index);
    Block block = BlockOf(sums.share(index), paths, followers, search.following,
                          neighborhood.paths(), paths_among_friends, followers - paths,
                          neighborhood.two_hop_end() - neighborhood.strangers_begin());
    // These two say more, and only follows have them.
    if (view.kind() == graph::Kind::kFollows) {
      block[6] = view.Out(node).size();
      block[7] = view.Out(node).Contains(search.query.viewer.value_or(kFirstAbsent));
    }
    Store(block, kSizesBegin, *rows++);
  }
}

void CountTimes(const Search& search, const Neighborhood& neighborhood, std::span<const Index> pool,
                Counts* rows) {
  const graph::Timeline& timeline = search.view.timeline();
  const std::span<const Node> nodes = neighborhood.nodes();
  const graph::Second now = neighborhood.now();
  const auto age = [&](graph::Second time) {
    constexpr graph::Second kDecades = 1 << 30;
    return (time == graph::kNever ? kDecades : std::min(now - time, kDecades)) / 60;
  };
  // In parts of an edge, so that a logarithm can tell small counts apart.
  const auto parts = [](float count) { return std::min<float>(count * 64, kWhole); };
  const graph::EdgeHistory& own = timeline[search.query.viewer.value_or(kFirstAbsent)].edges;
  const float own_count = parts(own.CountsAt(now)[2]);
  for (const Index index : pool) timeline.Prefetch(nodes[index]);
  for (const Index index : pool) {
    const graph::EdgeHistory& history = timeline[nodes[index]].edges;
    const auto counts = history.CountsAt(now);
    Store(BlockOf(parts(counts[0]), parts(counts[1]), parts(counts[2]), parts(counts[3]),
                  age(history.first), age(history.last), age(own.first), own_count),
          kTimesBegin, *rows++);
  }
}

void CountGroups(const Search& search, std::span<const Via> groups, std::span<const Node> nodes,
                 std::span<const Index> pool, Counts* rows) {
  std::vector<std::pair<Node, uint32_t>> sizes;
  for (const Via& group : groups) sizes.emplace_back(group.node, group.degree);
  std::ranges::sort(sizes);
  for (const Index index : pool) search.view.GroupsOf(nodes[index]).Prefetch();
  for (const Index index : pool) {
    const graph::NodeSet own = search.view.GroupsOf(nodes[index]);
    search.meter.Spend((1 + own.size()) * kLookupWork);
    uint32_t shared = 0;
    uint32_t smallest = graph::kMaxNodes;
    uint32_t largest = 0;
    uint64_t by_size = 0;
    uint64_t by_log_size = 0;
    own.ForEach([&](Node group) {
      const auto found = std::ranges::lower_bound(sizes, std::pair(group, 0U));
      if (found == sizes.end() || found->first != group) return;
      ++shared;
      smallest = std::min(smallest, found->second);
      largest = std::max(largest, found->second);
      by_size += (1 << 16) / found->second;
      by_log_size += 256 * kOctave / RoughLogOf(found->second);
    });
    const auto capped = [](uint64_t sum) { return std::min<uint64_t>(sum, kWhole); };
    Store(BlockOf(shared, (1 << 16) / smallest, largest, capped(by_size), capped(by_log_size),
                  own.size() - shared, groups.size() - shared,
                  groups.empty() ? 0 : groups.front().degree),
          kGroupsBegin, *rows++);
  }
}

}  // namespace

FeatureRange ScreeningFeatures(Inputs inputs) {
  return {kSizesBegin, inputs == Inputs() ? kTimesBegin : kWeightedBegin};
}

FeatureRange FinalFeatures(Inputs inputs) {
  return {0, inputs == Inputs() ? kTimesBegin : kFeatureCount};
}

void CountScreeningFeatures(const Search& search, const Neighborhood& neighborhood,
                            std::span<const Via> groups, Inputs inputs, std::span<const Index> pool,
                            Counts* rows) {
  search.meter.Spend(pool.size() * kCandidateWork);
  CountSizes(search, neighborhood, pool, rows);
  if (inputs == Inputs()) return;
  for (Counts& row : std::span(rows, pool.size()))
    std::fill(&row[kTimesBegin], &row[kWeightedBegin], 0);
  if (inputs.times) CountTimes(search, neighborhood, pool, rows);
  if (inputs.groups) CountGroups(search, groups, neighborhood.nodes(), pool, rows);
}

FollowerSums::FollowerSums(const Search& search, const Neighborhood& neighborhood, Inputs inputs,
                           std::span<const Index> nearest, Memory& memory)
    : search_(search), neighborhood_(neighborhood), inputs_(inputs), memory_(memory) {
  const auto compute = [&](const SignalTable& table, size_t begin) {
    ComputeSignals(
        table.For(RoughLogOf(search.following + 1), RoughLogOf(neighborhood.paths() + 1)),
        std::span(memory.stats).subspan(begin, end_ - begin), &memory.signals[begin]);
    return end_;
  };
  for (size_t via = 0; via < search.vias.size(); ++via) {
    Put(end_++, via, search.vias[via].node, neighborhood.path_sums(), search.vias[via].degree);
  }
  const size_t vias_end = compute(kFirstHopTable, 1);
  AddUsable(nearest);
  const size_t nearest_end = compute(kSecondHopTable, vias_end);

  if (neighborhood.has_groups()) {
    std::vector<Index> members;
    for (size_t index = neighborhood.strangers_begin(); index < neighborhood.nodes().size();
         ++index) {
      if (neighborhood.GroupShareOf(index) > 0 && !std::ranges::binary_search(nearest, index) &&
          neighborhood.nodes()[index] != search.query.viewer)
        members.push_back(index);
    }
    AddUsable(members);
    std::fill(&memory.signals[nearest_end], &memory.signals[end_], Signals());
  }
  if (inputs != Inputs()) ComputeWeightedSignals(vias_end);
  index_.emplace(search, std::span(memory.nodes).subspan(1, end_ - 1));
}

inline void FollowerSums::Put(size_t position, Index index, Node node, PathSums sums,
                              uint32_t degree) {
  memory_.indexes[position] = index;
  memory_.nodes[position] = node;
  memory_.stats[position] = {RoughLogOf(sums.share(index) + 1), RoughLogOf(sums.count(index)),
                             RoughLogOf(degree)};
}

void FollowerSums::AddUsable(std::span<const Index> indexes) {
  search_.meter.Spend(indexes.size() * kLookupWork);
  const graph::View& view = search_.view;
  const graph::View::Rows rows = view.incoming_rows();
  const MutualRule rule = search_.eligibility.mutual_rule();
  const bool follows = view.kind() == graph::Kind::kFollows;
  const Node* const nodes = neighborhood_.nodes().data();
  const PathSums sums = neighborhood_.path_sums();
  size_t end = end_;
  for (size_t i = 0; i < indexes.size(); ++i) {
    if (i + kRowsAhead < indexes.size()) rows.Prefetch(nodes[indexes[i + kRowsAhead]]);
    const Node node = nodes[indexes[i]];
    const graph::NodeSet in = rows[node];
    Put(end, indexes[i], node, sums, follows ? view.Degree(node) : in.size());
    end += rule.Allows(node, in);
  }
  end_ = end;
}

// Like the other signals, each is a distribution times factors of at most one.
void FollowerSums::ComputeWeightedSignals(size_t vias_end) {
  const graph::Timeline& timeline = search_.view.timeline();
  for (size_t i = 1; i < end_; ++i) {
    const Index index = memory_.indexes[i];
    const auto degree =
        static_cast<float>(i < vias_end ? search_.vias[index].degree
                                        : std::max(search_.view.Degree(memory_.nodes[i]), 1U));
    Signals& signals = memory_.weighted_signals[i] = {};
    if (inputs_.times) {
      const auto counts = timeline[memory_.nodes[i]].edges.CountsAt(neighborhood_.now());
      // About the chance that any one of its edges is that new.
      const auto recent = [&](size_t half_life) {
        return std::min(counts[half_life] / degree, 1.0F);
      };
      if (i < vias_end) {
        const float share = static_cast<float>(kWhole) / static_cast<float>(search_.following);
        signals[0] = share * recent(0);
        signals[1] = share * recent(1);
        signals[2] = share * recent(2);
        signals[3] = share * recent(2) / degree;
        signals[4] = share * recent(3) / degree;
      } else {
        signals[5] = static_cast<float>(neighborhood_.path_sums().share(index)) * recent(2);
      }
    }
    if (neighborhood_.has_groups()) {
      signals[6] = neighborhood_.GroupShareOf(index);
      signals[7] = static_cast<float>(signals[6]) / degree;
    }
  }
}

void FollowerSums::Count(const graph::NodeSet& followers, Counts& row) const {
  SumOver(followers, memory_.signals.data(), row.data());
  if (inputs_ == Inputs()) return;
  Signals sums;
  SumOver(followers, memory_.weighted_signals.data(), sums.data());
  std::copy_n(sums.begin(), kFeatureBlock, &row[kWeightedBegin]);
}

// From whichever side is shorter.
void FollowerSums::SumOver(const graph::NodeSet& followers, const Signals* signals,
                           int32_t* sums) const {
  const bool probes = followers.has_bitmap() && end_ * 3 / 2 < followers.size();
  search_.meter.Spend(kCandidateWork + (probes ? end_ : followers.size()));
  if (!probes) return SumSignals(followers, index_->positions(), signals, sums);
  ProbeSignals(followers.bitmap(), std::span(memory_.nodes).first(end_), signals, sums);
}

}  // namespace mutuals::rank::learned
