#include "core/rank/search/group_search.h"

#include <algorithm>
#include <cmath>

#include "core/rank/search/top_k.h"

namespace mutuals::rank {
namespace {

using Allows = absl::FunctionRef<bool(Node, const graph::NodeSet&)>;

// Finding a member's groups, and its followers.
constexpr uint64_t kMemberWork = 3 * kLookupWork;
// The most followed nodes are tried for one step in this many that reading a group would take.
constexpr size_t kMembersPerStep = 8;
constexpr size_t kLargeGroup = 1024;

// Drops the bits that rounding can reach, so that 1/3 + 1/6 ties with 1/2.
double Rounded(const WeightSum& sum) { return std::floor(sum.score() * 0x1p44 + 0.5) * 0x1p-44; }

class GroupSearch {
 public:
  GroupSearch(const Search& search, size_t count, Allows allows)
      : search_(search),
        view_(search.view),
        allows_(allows),
        marks_(search.scratch.Counters<uint32_t>(view_.node_limit())),
        top_(view_, count) {}
  GroupSearch(const GroupSearch&) = delete;
  GroupSearch& operator=(const GroupSearch&) = delete;
  ~GroupSearch() {
    for (const Node node : marked_) marks_[node] = 0;
  }

  std::vector<Suggestion> Run() && {
    const std::vector<Via> groups = search_.GroupsBySize();
    std::vector<double> bounds(groups.size());
    WeightSum remaining;
    uint64_t members = 0;
    for (size_t i = groups.size(); i-- > 0;) {
      Mark(groups[i].node, groups[i].degree);
      remaining.Add(WeightOfGroup(groups[i].node));
      bounds[i] = Rounded(remaining);
      members += groups[i].degree;
    }

    const std::optional<Shortlist>& shortlist = search_.eligibility.shortlist();
    if (shortlist && Plan::Decide(search_.query.plan.score_shortlist,
                                  shortlist->work() < members * kMemberWork)) {
      OfferAll(shortlist->Nodes(search_.meter));
      return std::move(top_).Take();
    }
    for (size_t i = 0; i < groups.size() && bounds[i] >= top_.threshold(); ++i) {
      if (SettledByPopular(groups[i], bounds[i])) break;
      search_.meter.Expect(groups[i].degree * kMemberWork);
      groups[i].out.ForEachRun([&](std::span<const Node> run) { OfferAll(run); });
    }
    return std::move(top_).Take();
  }

 private:
  // One of the viewer's groups is marked with its size, and a node that has been offered with 1.
  void Mark(Node number, uint32_t mark) {
    marked_.push_back(number);
    marks_[number] = mark;
  }
  Weight WeightOfGroup(Node group) const {
    return marks_[group] == 0 ? 0 : static_cast<Weight>(1 / kWeightUnit) / marks_[group];
  }

  void Offer(Node node) {
    if (marks_[node] != 0) return;
    Mark(node, 1);
    const graph::NodeSet groups = view_.GroupsOf(node);
    search_.meter.Spend(kMemberWork + groups.size());
    WeightSum sum;
    groups.ForEach([&](Node group) { sum.Add(WeightOfGroup(group)); });
    const double score = Rounded(sum);
    if (score == 0 || score < top_.threshold()) return;
    const graph::NodeSet followers = view_.In(node);
    const Suggestion offer = {score, followers.size(), node, 0};
    if (top_.Wants(offer) && allows_(node, followers)) top_.Offer(offer);
  }

  void OfferAll(std::span<const Node> nodes) {
    constexpr size_t kAhead = 16;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (i + kAhead < nodes.size()) view_.GroupsOf(nodes[i + kAhead]).Prefetch();
      Offer(nodes[i]);
    }
  }

  // Whether the page is final, given that no node that is yet to be offered can pass `bound`.
  bool SettledByPopular(const Via& next, double bound) {
    const size_t size = next.degree;
    if (!Plan::Decide(search_.query.plan.walk_popular, size >= kLargeGroup)) return false;
    size_t steps = 0;
    bool settled = false;
    view_.popularity().Walk([&](Node node, const graph::NodeSet& followers) {
      search_.meter.Spend(kLookupWork);
      Offer(node);
      settled = !top_.Wants({bound, followers.size(), node, 0});
      return !settled && ++steps < std::max(size, kLargeGroup) / kMembersPerStep;
    });
    return settled;
  }

  const Search& search_;
  const graph::View& view_;
  const Allows allows_;
  uint32_t* const marks_;
  std::vector<Node> marked_;
  TopK top_;
};

}  // namespace

std::vector<Suggestion> RankByGroups(const Search& search, size_t count, Allows allows) {
  return GroupSearch(search, count, allows).Run();
}

}  // namespace mutuals::rank
