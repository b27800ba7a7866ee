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
// What a path costs a search that can prune nothing: it is added, drained and tested.
constexpr uint64_t kUnprunedPathWork = 3;
// What a node of a shortlist costs to look up in the counters, and in each hub's bitmap.
constexpr uint64_t kProbedNodeWork = 4;
constexpr uint64_t kProbeWork = 2;

template <typename Counter, typename Bound>
std::span<Candidate> Drain(const Search& search, const Bound& bound,
                           ScoreAccumulator<Counter>& accumulator, Pruning<Bound> pruning) {
  CandidateFilter filter(search, bound, search.vias.last(pruning.skipped), pruning.threshold,
                         search.eligibility.unlisted_reasons());
  accumulator.Drain(filter.cutoff(), filter);
  return filter.Candidates();
}

// Reads no hub's list, and looks up each node of the shortlist in their bitmaps instead.
template <typename Counter, typename Bound>
std::span<Candidate> ProbeShortlist(const Search& search, const Bound& bound,
                                    ScoreAccumulator<Counter>& accumulator) {
  std::vector<Hit> hits;
  const std::vector<Node> nodes = search.eligibility.shortlist()->Nodes(search.meter);
  hits.reserve(nodes.size());
  for (const Node node : nodes) hits.push_back({node, accumulator[node]});
  CandidateFilter filter(search, bound, search.hubs(), 0, kAllReasons);
  filter(hits);
  return filter.Candidates();
}

// How much less that costs than reading the hubs' lists. The query has a shortlist.
int64_t SavedByProbing(const Search& search) {
  const Shortlist& shortlist = *search.eligibility.shortlist();
  int64_t saved = -shortlist.scan_work() - shortlist.size() * kProbedNodeWork;
  for (const Via& hub : search.hubs())
    saved += hub.paths * kUnprunedPathWork - shortlist.size() * kProbeWork;
  return saved;
}

template <typename Counter, typename Bound>
std::span<Candidate> FindCandidates(const Search& search, const Bound& bound) {
  ScoreAccumulator<Counter> accumulator(search);
  accumulator.AddUpTo(search.plain_vias().size());
  if (search.eligibility.shortlist() &&
      Plan::Decide(search.query.plan.probe_shortlist, SavedByProbing(search) > 0)) {
    return ProbeShortlist(search, bound, accumulator);
  }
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
  const std::vector<Node> nodes = search.eligibility.shortlist()->Nodes(search.meter);
  search.meter.Spend(nodes.size() * 4 * kLookupWork);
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

  const std::optional<Shortlist>& shortlist = search.eligibility.shortlist();
  if (shortlist) {
    const uint64_t otherwise =
        search.paths * kUnprunedPathWork - std::max<int64_t>(SavedByProbing(search), 0);
    if (Plan::Decide(plan.score_shortlist, shortlist->work() < otherwise))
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
