#include "core/rank/learned/pool.h"

#include <array>

#include "core/rank/learned/neighborhood.h"
#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {
namespace {

constexpr size_t kRowsAhead = 32;
// Looking up a row and computing its signals; taking logarithms and running the network.
constexpr uint64_t kNodeWork = 8;
constexpr uint64_t kCandidateWork = 4 * kLookupWork;

// The logarithm of share * degree^(1/2) * mutuals^(1/4), in sixteenths of an octave from one up.
// These exponents gave the best recall over nine public graphs.
int16_t PriorityOf(const NodeStats& node_stats) {
  const uint32_t log = node_stats.share + (node_stats.degree >> 1) + (node_stats.mutuals >> 2);
  return static_cast<int16_t>(log / (kOctave / 16) + 1);
}

// About 6 MB of address space, of which a Scratch touches what its largest query needed.
struct Workspace {
  Neighborhood::Memory neighborhood;
  // By index.
  std::array<NodeStats, Neighborhood::kMaxNodes> stats;
  std::array<Signals, Neighborhood::kMaxNodes> signals;
  // Zero for a node that cannot be suggested.
  std::array<int16_t, Neighborhood::kMaxNodes + kBlock> priorities;
  // The second-hop nodes that may not be walked through.
  std::array<Neighborhood::Index, Neighborhood::kMaxNodes> unusable;
  // By member of the pool.
  std::array<Neighborhood::Index, kPoolSize> members;
  std::array<graph::NodeSet, kPoolSize> followers;
  std::array<Suggestion, kPoolSize> candidates;
  std::array<Counts, kPoolSize> counts;
  std::array<Features, kPoolSize> features;
};

class PoolBuilder {
 public:
  PoolBuilder(const Search& search, Workspace& space)
      : search_(search),
        view_(search.view),
        space_(space),
        neighborhood_(search, space.neighborhood) {}

  Pool Run() {
    search_.meter.Spend(neighborhood_.end() * kNodeWork);
    ComputeFirstHopSignals();
    const size_t unusable = ComputeSecondHopSignals();

    const size_t first = neighborhood_.second_hop_begin();
    size_t size = 0;
    const int16_t cut =
        ChooseHighest(std::span(space_.priorities).subspan(first, neighborhood_.end() - first),
                      kPoolSize, space_.members.data(), size);
    const auto members = std::span(space_.members).first(size);
    for (Neighborhood::Index& index : members) space_.signals[index += first][kPoolSignal] = 1;
    for (size_t i = 0; i < unusable; ++i) space_.signals[space_.unusable[i]] = {};

    size = CountFeatures(ListCandidates(members));
    TakeLogarithms(std::span(space_.counts).first(size), space_.features.data());
    return {std::span(space_.candidates).first(size), std::span(space_.features).first(size),
            cut == 0 && neighborhood_.paths() == search_.paths};
  }

 private:
  void Apply(const SignalTable& table, size_t begin, size_t end) {
    ComputeSignals(table.For(RoughLogOf(search_.following), RoughLogOf(neighborhood_.paths() + 1)),
                   std::span(space_.stats).subspan(begin, end - begin), &space_.signals[begin]);
  }

  void ComputeFirstHopSignals() {
    for (size_t index = Neighborhood::kFirstVia; const Via& via : search_.vias) {
      const Neighborhood::PathSums path_sums = space_.neighborhood.path_sums[index];
      paths_among_friends_ += path_sums.count();
      space_.stats[index++] = {RoughLogOf(path_sums.share() + 1), RoughLogOf(path_sums.count() + 1),
                               RoughLogOf(via.degree)};
    }
    Apply(kFirstHopTable, Neighborhood::kFirstVia, neighborhood_.second_hop_begin());
  }

  // Also gives them priorities, while their rows are at hand. Returns how many are unusable.
  size_t ComputeSecondHopSignals() {
    const graph::View& view = view_;
    Workspace& space = space_;
    const Eligibility& eligibility = search_.eligibility;
    const MutualRule rule = eligibility.mutual_rule();
    const bool follows = view.kind() == graph::Kind::kFollows;
    const size_t end = neighborhood_.end();
    size_t unusable = 0;
    for (size_t index = neighborhood_.second_hop_begin(); index < end; ++index) {
      if (index + kRowsAhead < end) view.PrefetchIn(space.neighborhood.nodes[index + kRowsAhead]);
      const Node node = space.neighborhood.nodes[index];
      const graph::NodeSet in = view.In(node);
      const Neighborhood::PathSums path_sums = space.neighborhood.path_sums[index];
      const NodeStats node_stats = {RoughLogOf(path_sums.share() + 1),
                                    RoughLogOf(path_sums.count()),
                                    RoughLogOf(follows ? view.Degree(node) : in.size())};
      space.stats[index] = node_stats;
      space.priorities[index] =
          eligibility.Check(node, in, kRowReasons) == 0 ? PriorityOf(node_stats) : 0;
      if (!rule.Allows(node, in)) [[unlikely]] {
        space.unusable[unusable++] = index;
      }
    }
    Apply(kSecondHopTable, neighborhood_.second_hop_begin(), end);
    return unusable;
  }

  // Lists the members that are eligible, and returns their number.
  size_t ListCandidates(std::span<const Neighborhood::Index> members) {
    const Eligibility& eligibility = search_.eligibility;
    eligibility.ForEachListed(
        [&](Node node) { space_.priorities[neighborhood_.indexes()[node]] = 0; });
    size_t size = 0;
    for (const Neighborhood::Index index : members) {
      if (space_.priorities[index] == 0) continue;
      const Node node = space_.neighborhood.nodes[index];
      const graph::NodeSet followers = view_.In(node);
      if (eligibility.Check(node, followers, eligibility.unlisted_reasons()) != 0) continue;
      followers.Prefetch();
      space_.followers[size] = followers;
      space_.candidates[size++] = {0, followers.size(), node, 0};
    }
    return size;
  }

  // From whichever side is shorter.
  void SumOver(const graph::NodeSet& followers, Counts& row) const {
    const bool probes = neighborhood_.end() < followers.size() && followers.bitmap();
    search_.meter.Spend(kCandidateWork + (probes ? neighborhood_.end() : followers.size()));
    if (!probes) return SumSignals(followers, neighborhood_.indexes(), space_.signals.data(), row);
    ProbeSignals(followers.bitmap(),
                 std::span(space_.neighborhood.nodes).first(neighborhood_.end()),
                 space_.signals.data(), row);
  }

  // Keeps the candidates that turn out to have enough mutuals, and returns their number.
  size_t CountFeatures(size_t size) {
    const bool follows = view_.kind() == graph::Kind::kFollows;
    size_t kept = 0;
    for (size_t i = 0; i < size; ++i) {
      Suggestion& candidate = space_.candidates[kept] = space_.candidates[i];
      Counts& row = space_.counts[kept];
      SumOver(space_.followers[i], row);
      candidate.mutual_count = row[kMutualSignal];
      const graph::NodeSet out = follows ? view_.Out(candidate.node) : graph::NodeSet();
      int32_t* sizes = &row[kSignalCount];
      static_assert(kFeatureCount == kSignalCount + 8);
      *sizes++ = candidate.followers;
      *sizes++ = candidate.followers - candidate.mutual_count;
      *sizes++ = out.size();
      *sizes++ = follows && out.Contains(search_.query.viewer.value_or(kFirstAbsent));
      *sizes++ = search_.following;
      *sizes++ = neighborhood_.paths();
      *sizes++ = neighborhood_.end();
      *sizes++ = paths_among_friends_;
      if (candidate.mutual_count >= search_.min_mutuals) ++kept;
    }
    return kept;
  }

  const Search& search_;
  const graph::View& view_;
  Workspace& space_;
  const Neighborhood neighborhood_;
  uint32_t paths_among_friends_ = 0;
};

}  // namespace

Pool BuildPool(const Search& search) {
  if (search.vias.empty() || !Neighborhood::Suits(search)) {
    return {.complete = search.vias.empty()};
  }
  return PoolBuilder(search, search.scratch.Workspace<Workspace>()).Run();
}

}  // namespace mutuals::rank::learned
