#include "core/evaluate/split.h"

#include <cmath>
#include <functional>

namespace mutuals::evaluate {
namespace {

constexpr size_t kTestSteps = 50;
// With fewer than this to test on, and as few to fit, the times of a graph that is mostly undated
// would bring a model more noise than knowledge.
constexpr size_t kEnoughTestEdges = 10'000;
// More would add little to a model.
constexpr size_t kMaxPastEdges = 150'000;

// One node in this many is made a newcomer, who keeps one of these numbers of edges.
constexpr size_t kNodesPerNewcomer = 30;
constexpr int kNewcomerDegrees[] = {0, 1, 2, 4};

// Of the dated edges that are visible, latest first.
std::vector<double> VisibleTimes(const EdgeList& list, std::span<const Role> roles) {
  std::vector<double> times;
  for (size_t i = 0; i < list.times.size(); ++i) {
    if (!std::isnan(list.times[i]) && (roles.empty() || roles[i] == Role::kVisible))
      times.push_back(list.times[i]);
  }
  std::ranges::sort(times, std::greater());
  return times;
}

// The nearest to `count`, which is below the number of `times`, that parts no equal times.
size_t WholeTimes(std::span<const double> times, size_t count) {
  const auto [first, end] =
      std::equal_range(times.begin(), times.end(), times[count], std::greater());
  const size_t fewer = first - times.begin();
  const size_t more = end - times.begin();
  return more == times.size() || (fewer > 0 && count - fewer <= more - count) ? fewer : more;
}

// Zero if the times do not single out about as many as a test should hide.
size_t CountLatest(const EdgeList& list, std::span<const double> times) {
  const size_t tenth = std::max<size_t>(list.edges.size() / kFolds, 1);
  const size_t wanted = std::min(tenth, times.size() / 2);
  if (wanted < std::min(tenth, kEnoughTestEdges)) return 0;
  const size_t count = WholeTimes(times, wanted);
  return 2 * count >= wanted && count <= 2 * wanted ? count : 0;
}

void HideAfter(const EdgeList& list, double time, Split& split) {
  for (size_t i = 0; i < list.times.size(); ++i) {
    if (split.roles[i] == Role::kVisible && list.times[i] > time) split.roles[i] = Role::kHidden;
  }
}

void MakeNewcomers(const EdgeList& list, Split& split, Random& random) {
  constexpr int kEstablished = -1;
  std::vector<int8_t> allowance(list.ids.size(), kEstablished);
  for (int8_t& each : allowance) {
    if (random() % kNodesPerNewcomer == 0)
      each = kNewcomerDegrees[random() % std::size(kNewcomerDegrees)];
  }
  std::vector<size_t> theirs;
  for (size_t i = 0; i < list.edges.size(); ++i) {
    const auto [source, target] = list.edges[i];
    if (split.roles[i] == Role::kVisible &&
        std::max(allowance[source], allowance[target]) != kEstablished) {
      theirs.push_back(i);
    }
  }
  KeepSample(theirs, theirs.size(), random);
  for (const size_t i : theirs) {
    const auto [source, target] = list.edges[i];
    if (allowance[source] == 0 || allowance[target] == 0) {
      split.roles[i] = Role::kHidden;
      continue;
    }
    for (const Node node : {source, target}) allowance[node] -= allowance[node] > 0;
  }
}

// Hides exactly a tenth of the visible edges, each as likely as another. That leaves many viewers
// with few edges, but hardly any with none, whom only groups can serve.
void HideAtRandom(const EdgeList& list, Split& split, Random& random) {
  size_t left = split.CountOf(Role::kVisible);
  for (size_t i = 0, count = left / kFolds; count > 0; ++i) {
    if (split.roles[i] != Role::kVisible || random() % left-- >= count) continue;
    split.roles[i] = Role::kHidden;
    --count;
  }
  if (!list.memberships.empty()) MakeNewcomers(list, split, random);
}

Split Within(const Split& test) {
  Split split = test;
  std::ranges::replace(split.roles, Role::kHidden, Role::kAbsent);
  return split;
}

}  // namespace

bool HasLatestEdges(const EdgeList& list) { return CountLatest(list, VisibleTimes(list, {})) > 0; }

Split SplitForTest(const EdgeList& list, Random& random) {
  Split split = {std::vector(list.edges.size(), Role::kVisible)};
  const std::vector<double> times = VisibleTimes(list, {});
  if (const size_t count = CountLatest(list, times); count > 0) {
    HideAfter(list, times[count], split);
    split.edges_per_step = (count + kTestSteps - 1) / kTestSteps;
    return split;
  }
  HideAtRandom(list, split, random);
  return split;
}

Split SplitPast(const EdgeList& list, const Split& test) {
  Split split = Within(test);
  const std::vector<double> times = VisibleTimes(list, split.roles);
  // A graph in its infancy behaves unlike the present one.
  const size_t wanted = std::min(split.CountOf(Role::kVisible) * 3 / 5, kMaxPastEdges);
  HideAfter(list, wanted < times.size() ? times[WholeTimes(times, wanted)] : -HUGE_VAL, split);
  return split;
}

Split SplitAtRandom(const EdgeList& list, const Split& test, Random& random) {
  Split split = Within(test);
  split.edges_per_step = 0;
  HideAtRandom(list, split, random);
  return split;
}

}  // namespace mutuals::evaluate
