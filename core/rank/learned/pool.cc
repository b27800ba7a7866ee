#include "core/rank/learned/pool.h"

#include <algorithm>
#include <array>

#include "core/rank/learned/signals.h"

namespace mutuals::rank::learned {

// About 10 MB of address space, of which a Scratch touches what its largest query needed.
struct Pool::Workspace {
  Neighborhood::Memory neighborhood;
  Selection::Memory selection;
  FollowerSums::Memory sums;
  // By member.
  std::array<Suggestion, kMaxPool> candidates;
  std::array<Counts, kMaxPool> counts;
  std::array<Features, kMaxPool> features;
  std::array<int32_t, kMaxPool> outputs;
  std::array<int16_t, kMaxPool + kBlock> priorities;
  std::array<Index, kMaxPool> finalists;
};

Pool::Pool(const Search& search, const Weights& weights, graph::Second now)
    : search_(search),
      weights_(weights),
      space_(search.scratch.Workspace<Workspace>()),
      groups_(weights.inputs.groups ? search.GroupsBySize() : std::vector<Via>()),
      neighborhood_(search, groups_, now, space_.neighborhood),
      selection_(search, neighborhood_, weights, space_.selection) {
  const std::span<const Index> pool = selection_.pool();
  for (size_t i = 0; i < pool.size(); ++i) {
    const Node node = neighborhood_.nodes()[pool[i]];
    space_.candidates[i] = {0, search.view.In(node).size(), node, 0};
  }
  CountScreeningFeatures(search, neighborhood_, groups_, weights.inputs, pool,
                         space_.counts.data());
  TakeLogarithms(std::span(space_.counts).first(pool.size()), ScreeningFeatures(weights.inputs),
                 space_.features.data());
}

std::span<Suggestion> Pool::candidates() const {
  return std::span(space_.candidates).first(selection_.pool().size());
}

std::span<const Features> Pool::features() const {
  return std::span(space_.features).first(selection_.pool().size());
}

std::span<const Index> Pool::Screen() {
  const auto outputs = std::span(space_.outputs).first(selection_.pool().size());
  if (outputs.empty()) return {};
  Predict(weights_.screening, features(), ScreeningFeatures(weights_.inputs), outputs.data());
  // An output is the logarithm of some odds, so those far below the best need not be told apart.
  constexpr auto kStep = static_cast<int64_t>(1 / kOutputUnit / 32);
  const int64_t best = std::ranges::max(outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    space_.candidates[i].score = outputs[i] * double{kOutputUnit};
    space_.priorities[i] = std::max<int64_t>(kPriorityLimit - 1 - (best - outputs[i]) / kStep, 1);
  }
  Index* const finalists = space_.finalists.data();
  return {finalists, ChooseHighest(std::span(space_.priorities).first(outputs.size()),
                                   selection_.finalists(), Ties::kIn, finalists)};
}

void Pool::Describe(std::span<const Index> members) {
  const auto followers_of = [&](Index member) {
    return search_.view.In(space_.candidates[member].node);
  };
  for (const Index member : members) followers_of(member).Prefetch();
  if (!sums_)
    sums_.emplace(search_, neighborhood_, weights_.inputs, selection_.nearest(), space_.sums);
  for (size_t i = 0; i < members.size(); ++i) {
    if (i + 2 < members.size()) followers_of(members[i + 2]).PrefetchMembers();
    Counts& row = space_.counts[members[i]];
    sums_->Count(followers_of(members[i]), row);
    space_.candidates[members[i]].mutual_count = row[kMutualSignal];
    TakeLogarithms({&row, 1}, FinalFeatures(weights_.inputs), &space_.features[members[i]]);
  }
}

}  // namespace mutuals::rank::learned
