#include "core/rank/learned/pool.h"

#include <array>

#include "core/rank/learned/reach.h"
#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {
namespace {

constexpr size_t kRowsAhead = 32;
// Looking up a row and applying the laws; taking logarithms and running the network.
constexpr uint64_t kPlaceWork = 8;
constexpr uint64_t kCandidateWork = 4 * kLookupWork;

// The logarithm of share * degree^(1/2) * mutuals^(1/4), in sixteenths of an octave from one up.
// These exponents gave the best recall over nine public graphs.
int16_t GradeOf(const Standing& standing) {
  const uint32_t log = standing.share + (standing.degree >> 1) + (standing.mutuals >> 2);
  return static_cast<int16_t>(log / (kOctave / 16) + 1);
}

// About 6 MB of address space, of which a thread touches what its largest query needed.
struct Workspace {
  Reach::Memory reach;
  // By place.
  std::array<Standing, Reach::kMaxPlaces> standings;
  std::array<Signals, Reach::kMaxPlaces> signals;
  // Zero for a node that cannot be suggested.
  std::array<int16_t, Reach::kMaxPlaces + kBlock> grades;
  // The strangers that may not be walked through.
  std::array<Reach::Place, Reach::kMaxPlaces> silenced;
  // By member of the pool.
  std::array<Reach::Place, kPoolSize> members;
  std::array<graph::NodeSet, kPoolSize> followers;
  std::array<Suggestion, kPoolSize> candidates;
  std::array<Counts, kPoolSize> counts;
  std::array<Features, kPoolSize> features;
};

Workspace& ThreadWorkspace() {
  thread_local graph::ReservedArray<Workspace> zeroed(1, graph::Occupancy::kSparse);
  zeroed.GrowTo(1);
  return zeroed[0];
}

class Describer {
 public:
  Describer(const Search& search, Workspace& space)
      : search_(search), view_(search.view), space_(space), reach_(search, space.reach) {}

  Pool Run() {
    search_.meter.Spend(reach_.end() * kPlaceWork);
    SignalFromFriends();
    const size_t silenced = SignalFromStrangers();

    const size_t first = reach_.first_stranger();
    size_t size = 0;
    const int16_t cut = ChooseByGrade(std::span(space_.grades).subspan(first, reach_.end() - first),
                                      kPoolSize, space_.members.data(), size);
    const auto members = std::span(space_.members).first(size);
    for (Reach::Place& place : members) space_.signals[place += first][kPoolSignal] = 1;
    for (size_t i = 0; i < silenced; ++i) space_.signals[space_.silenced[i]] = {};

    size = CountFeatures(ListCandidates(members));
    TakeLogarithms(std::span(space_.counts).first(size), space_.features.data());
    return {std::span(space_.candidates).first(size), std::span(space_.features).first(size),
            cut == 0 && reach_.paths() == search_.paths};
  }

 private:
  void Apply(const LawTable& table, size_t begin, size_t end) {
    ApplyLaws(table.For(RoughLogOf(search_.following), RoughLogOf(reach_.paths() + 1)),
              std::span(space_.standings).subspan(begin, end - begin), &space_.signals[begin]);
  }

  void SignalFromFriends() {
    for (size_t place = Reach::kFirstVia; const Via& via : search_.vias) {
      const Reach::Arrivals arrivals = space_.reach.arrivals[place];
      paths_among_friends_ += arrivals.count();
      space_.standings[place++] = {RoughLogOf(arrivals.share() + 1),
                                   RoughLogOf(arrivals.count() + 1), RoughLogOf(via.degree)};
    }
    Apply(kFriendTable, Reach::kFirstVia, reach_.first_stranger());
  }

  // Also grades them, while their rows are at hand. Returns how many are to be silenced.
  size_t SignalFromStrangers() {
    const graph::View& view = view_;
    Workspace& space = space_;
    const MutualRule rule(view, *search_.query.viewer);
    const bool follows = view.kind() == graph::Kind::kFollows;
    const size_t end = reach_.end();
    size_t silenced = 0;
    for (size_t place = reach_.first_stranger(); place < end; ++place) {
      if (place + kRowsAhead < end) view.PrefetchIn(space.reach.nodes[place + kRowsAhead]);
      const Node node = space.reach.nodes[place];
      const graph::NodeSet in = view.In(node);
      const Reach::Arrivals arrivals = space.reach.arrivals[place];
      const Standing standing = {RoughLogOf(arrivals.share() + 1), RoughLogOf(arrivals.count()),
                                 RoughLogOf(follows ? view.Degree(node) : in.size())};
      space.standings[place] = standing;
      space.grades[place] = graph::VisibilityOf(in).suggestible ? GradeOf(standing) : 0;
      if (!rule.Allows(node, in)) [[unlikely]] {
        space.silenced[silenced++] = place;
      }
    }
    Apply(kStrangerTable, reach_.first_stranger(), end);
    return silenced;
  }

  // Lists the members that the query does not exclude, and returns their number.
  size_t ListCandidates(std::span<const Reach::Place> members) {
    search_.exclusions.ForEach([&](Node node) { space_.grades[reach_.places()[node]] = 0; });
    size_t size = 0;
    for (const Reach::Place place : members) {
      if (space_.grades[place] == 0) continue;
      const Node node = space_.reach.nodes[place];
      const graph::NodeSet followers = view_.In(node);
      followers.Prefetch();
      space_.followers[size] = followers;
      space_.candidates[size++] = {0, followers.size(), node, 0};
    }
    return size;
  }

  // From whichever side is shorter.
  void SumOver(const graph::NodeSet& followers, Counts& row) const {
    const bool probes = reach_.end() < followers.size() && followers.bitmap();
    search_.meter.Spend(kCandidateWork + (probes ? reach_.end() : followers.size()));
    if (!probes) return SumSignals(followers, reach_.places(), space_.signals.data(), row);
    ProbeSignals(followers.bitmap(), std::span(space_.reach.nodes).first(reach_.end()),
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
      *sizes++ = follows && out.Contains(*search_.query.viewer);
      *sizes++ = search_.following;
      *sizes++ = reach_.paths();
      *sizes++ = reach_.end();
      *sizes++ = paths_among_friends_;
      if (candidate.mutual_count >= search_.min_mutuals) ++kept;
    }
    return kept;
  }

  const Search& search_;
  const graph::View& view_;
  Workspace& space_;
  const Reach reach_;
  uint32_t paths_among_friends_ = 0;
};

}  // namespace

Pool DescribePool(const Search& search) {
  if (search.vias.empty() || !Reach::Suits(search)) {
    return {.complete = search.vias.empty()};
  }
  return Describer(search, ThreadWorkspace()).Run();
}

}  // namespace mutuals::rank::learned
