#include "core/rank/learned/pool.h"

#include <algorithm>
#include <vector>

#include "core/rank/learned/reach.h"
#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {
namespace {

// A stranger's grade is log2(share * degree^kTilt) in steps of 1 / kGradesPerOctave, plus one.
// Zero is for those that cannot be suggested.
constexpr float kTilt = 0.25;
constexpr int kGradesPerOctave = 8;
constexpr size_t kGrades = 48 * kGradesPerOctave;

constexpr size_t kRowsAhead = 16;
constexpr size_t kListsAhead = 4;
// Looking up a row and applying the laws; taking logarithms and running the network.
constexpr uint64_t kPlaceWork = 8;
constexpr uint64_t kCandidateWork = 4 * kLookupWork;

// About 6 MB of address space, of which a thread touches what its largest query needed.
struct Workspace {
  Reach::Memory reach;
  // By place.
  std::array<Standing, Reach::kMaxPlaces> standings;
  std::array<Signals, Reach::kMaxPlaces> signals;
  std::array<uint16_t, Reach::kMaxPlaces> grades;
  // The pool.
  std::array<Reach::Place, kPoolSize + 1> members;
  std::array<Suggestion, kPoolSize> candidates;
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
    SignalFromStrangers();
    const std::span<const Reach::Place> members = ChooseMembers();

    // From here on a grade of zero marks what this query excludes.
    search_.exclusions.ForEach([&](Node node) { space_.grades[reach_.places()[node]] = 0; });
    size_t count = 0;
    for (size_t i = 0; i < members.size(); ++i) {
      if (i + kListsAhead < members.size()) {
        view_.In(reach_.node(members[i + kListsAhead])).PrefetchMembers();
      }
      if (space_.grades[members[i]] == 0) continue;
      space_.candidates[count] = Describe(members[i], space_.features[count]);
      count += space_.candidates[count].mutual_count >= search_.min_mutuals;
    }
    TakeLogarithms(std::span(space_.features).first(count));
    return {std::span(space_.candidates).first(count), std::span(space_.features).first(count),
            lowest_grade_ == 1 && reach_.paths() == search_.paths};
  }

 private:
  void Apply(std::span<const Law> laws, size_t first_signal, size_t begin, size_t end) {
    ApplyLaws(LayOut(laws, first_signal, search_.following, reach_.paths() + 1),
              std::span(space_.standings).subspan(begin, end - begin), &space_.signals[begin]);
  }

  void SignalFromFriends() {
    for (size_t place = Reach::kFirstVia; const Via& via : search_.vias) {
      const Reach::Arrivals arrivals = reach_.arrivals(place);
      paths_among_friends_ += arrivals.count();
      space_.standings[place++] = {static_cast<float>(arrivals.share() + 1),
                                   static_cast<float>(arrivals.count() + 1),
                                   static_cast<float>(via.degree)};
    }
    Apply(kFriendLaws, 0, Reach::kFirstVia, reach_.first_stranger());
  }

  // Also grades them, while their rows are at hand.
  void SignalFromStrangers() {
    const MutualRule rule(view_, *search_.query.viewer);
    const bool follows = view_.kind() == graph::Kind::kFollows;
    const size_t end = reach_.end();
    for (size_t place = reach_.first_stranger(); place < end; ++place) {
      if (place + kRowsAhead < end) view_.PrefetchIn(reach_.node(place + kRowsAhead));
      const Node node = reach_.node(place);
      const graph::NodeSet in = view_.In(node);
      const Reach::Arrivals arrivals = reach_.arrivals(place);
      const Standing standing = {static_cast<float>(arrivals.share() + 1),
                                 static_cast<float>(arrivals.count()),
                                 static_cast<float>(follows ? view_.Degree(node) : in.size())};
      space_.standings[place] = standing;
      if (!rule.Allows(node, in)) [[unlikely]] {
        silenced_.push_back(place);
      }
      const uint16_t grade = graph::VisibilityOf(in).suggestible ? GradeOf(standing) : 0;
      space_.grades[place] = grade;
      ++count_by_grade_[grade];
    }
    Apply(kStrangerLaws, kFirstStrangerSignal, reach_.first_stranger(), end);
  }

  static uint16_t GradeOf(const Standing& standing) {
    const float octaves = RoughLog2(standing.share) + kTilt * RoughLog2(standing.degree);
    return static_cast<uint16_t>(octaves * kGradesPerOctave) + 1;
  }

  std::span<const Reach::Place> ChooseMembers() {
    if (reach_.end() - reach_.first_stranger() - count_by_grade_[0] > kPoolSize) {
      lowest_grade_ = kGrades;
      for (size_t size = 0; (size += count_by_grade_[lowest_grade_ - 1]) <= kPoolSize;) {
        --lowest_grade_;
      }
    }
    size_t count = 0;
    for (size_t place = reach_.first_stranger(); place < reach_.end(); ++place) {
      space_.members[count] = place;
      count += space_.grades[place] >= lowest_grade_;
    }
    const auto members = std::span(space_.members).first(count);
    for (const Reach::Place place : members) space_.signals[place][kPoolSignal] = 1;
    for (const Reach::Place place : silenced_) space_.signals[place] = {};
    return members;
  }

  Suggestion Describe(Reach::Place place, Features& features) const {
    const Node node = reach_.node(place);
    const graph::NodeSet followers = view_.In(node);
    search_.meter.Spend(kCandidateWork + followers.size());
    Signals sums{};
    followers.ForEachRun([&](std::span<const Node> run) {
      SumSignals(run, reach_.places(), space_.signals.data(), sums);
    });
    const uint32_t mutuals = sums[kMutualSignal];
    const bool follows_viewer =
        view_.kind() == graph::Kind::kFollows && view_.Out(node).Contains(*search_.query.viewer);
    const std::array<uint32_t, kFeatureCount - kSignalCount> sizes = {
        followers.size(),
        followers.size() - mutuals,
        view_.Out(node).size(),
        follows_viewer,
        search_.following,
        static_cast<uint32_t>(reach_.paths()),
        static_cast<uint32_t>(reach_.end()),
        paths_among_friends_};
    const auto to_float = [](int32_t value) { return static_cast<float>(value); };
    std::ranges::transform(sums, features.begin(), to_float);
    std::ranges::transform(sizes, features.begin() + kSignalCount, to_float);
    return {0, followers.size(), node, mutuals};
  }

  const Search& search_;
  const graph::View& view_;
  Workspace& space_;
  const Reach reach_;
  uint32_t paths_among_friends_ = 0;
  // The strangers that may not be walked through.
  std::vector<Reach::Place> silenced_;
  std::array<uint16_t, kGrades> count_by_grade_{};
  size_t lowest_grade_ = 1;
};

}  // namespace

Pool DescribePool(const Search& search) {
  if (search.vias.empty() || search.vias.size() > Reach::kMaxVias) {
    return {.complete = search.vias.empty()};
  }
  return Describer(search, ThreadWorkspace()).Run();
}

}  // namespace mutuals::rank::learned
