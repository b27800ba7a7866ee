#include "core/rank/search/two_hop.h"

#include <algorithm>
#include <limits>

#include "core/rank/search/candidate_filter.h"
#include "core/rank/search/hub_pruning.h"
#include "core/rank/search/popular.h"
#include "core/rank/search/rescore.h"
#include "core/rank/search/score_accumulator.h"
#include "core/rank/search/score_bounds.h"
#include "core/rank/search/top_k.h"

namespace mutuals::rank {
namespace {

// With more vias than this, 16 bits leave each under 32 units and rounding lets too many survive.
constexpr size_t kMaxViasForNarrowSums = 2048;
// What it costs to check and score a typical node from its own side.
constexpr uint64_t kShortlistWork = 8 * kLookupWork;

template <typename Counter, typename Bound>
std::span<Candidate> Drain(const Search& search, const Bound& bound,
                           ScoreAccumulator<Counter>& accumulator, Pruning<Bound> pruning) {
  CandidateFilter filter(search, bound, search.vias.last(pruning.skipped), pruning.threshold);
  accumulator.Drain(filter.cutoff(), filter);
  return filter.Candidates();
}

template <typename Counter, typename Bound>
std::span<Candidate> FindCandidates(const Search& search, const Bound& bound) {
  ScoreAccumulator<Counter> accumulator(search);
  accumulator.AddUpTo(search.plain_vias().size());
  const Pruning<Bound> pruning = ChoosePruning(search, bound, accumulator);
  if (pruning.skipped < search.hub_count) accumulator.AddUpTo(search.vias.size() - pruning.skipped);
  return Drain(search, bound, accumulator, pruning);
}

template <typename Bound>
std::vector<Suggestion> PickBest(const Search& search, const Bound& bound,
                                 std::span<const Candidate> candidates) {
  TopK top(search.view, search.query.limit);
  for (const Candidate& each : candidates) top.Offer(bound.Read(each));
  return std::move(top).Take();
}

// For the bounds that can tell a true score.
template <typename Counter, typename Bound>
std::vector<Suggestion> RankWith(const Search& search) {
  const Bound bound(search);
  return PickBest(search, bound, FindCandidates<Counter>(search, bound));
}

template <typename Counter>
std::vector<Suggestion> RankByAttachment(const Search& search) {
  if (auto found = ProbePopular<Counter>(search)) return *std::move(found);
  ScoreAccumulator<Counter> accumulator(search);
  accumulator.AddUpTo(search.vias.size());
  if (auto found = LookUpPopular(search, accumulator)) return *std::move(found);
  const CountBound<Scorer::kPreferentialAttachment> bound(search);
  return PickBest(search, bound, Drain(search, bound, accumulator, {}));
}

template <typename Counter>
std::vector<Suggestion> RankByCount(const Search& search) {
  switch (search.query.scorer) {
    case Scorer::kCommonNeighbors:
      return RankWith<Counter, CountBound<Scorer::kCommonNeighbors>>(search);
    case Scorer::kJaccard:
      return RankWith<Counter, CountBound<Scorer::kJaccard>>(search);
    default:
      return RankByAttachment<Counter>(search);
  }
}

template <typename Counter>
std::vector<Suggestion> RankBySum(const Search& search) {
  const RoundedSumBound bound(search, std::numeric_limits<Counter>::max());
  return Rescorer<Counter>(search).Run(bound, FindCandidates<Counter>(search, bound));
}

std::vector<Suggestion> RankShortlist(const Search& search) {
  const std::vector<Node> nodes = search.eligibility.Shortlist();
  search.meter.Spend(nodes.size() * kShortlistWork);
  for (const Node node : nodes) search.view.PrefetchIn(node);
  std::vector<Candidate> eligible;
  for (const Node node : nodes) {
    const graph::NodeSet followers = search.view.In(node);
    if (followers.size() < search.min_mutuals) continue;
    if (search.eligibility.Check(node, followers) == 0) {
      eligible.push_back({node, 0, followers.size()});
    }
  }
  FillWeights(search);
  return Rescorer<uint32_t>(search).RunAll(eligible);
}

}  // namespace

std::vector<Suggestion> RankByFormula(const Search& search) {
  const size_t vias = search.vias.size();
  if (vias < search.min_mutuals) return {};
  const Plan& plan = search.query.plan;
  const bool wide = plan.wide_counters == Plan::kAlways;

  const std::optional<size_t> shortlist = search.eligibility.shortlist_size();
  if (shortlist && Plan::Decide(plan.score_shortlist, *shortlist * kShortlistWork < search.paths)) {
    return RankShortlist(search);
  }
  if (IsSum(search.query.scorer)) {
    if (wide || vias > kMaxViasForNarrowSums) return RankBySum<uint32_t>(search);
    if (vias > TaggedSumBound::kMaxVias || plan.tag_counters == Plan::kNever) {
      return RankBySum<uint16_t>(search);
    }
    return RankWith<uint16_t, TaggedSumBound>(search);
  }
  if (wide || vias > std::numeric_limits<uint16_t>::max()) return RankByCount<uint32_t>(search);
  if (vias > std::numeric_limits<uint8_t>::max()) return RankByCount<uint16_t>(search);
  return RankByCount<uint8_t>(search);
}

}  // namespace mutuals::rank
