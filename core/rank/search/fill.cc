#include "core/rank/search/fill.h"

#include <algorithm>
#include <functional>

#include "core/rank/id_resolver.h"
#include "core/rank/search/group_search.h"
#include "core/rank/search/top_k.h"

namespace mutuals::rank {
namespace {

// About as many cache misses as a core keeps in flight.
constexpr size_t kRowsAhead = 32;

// Says who may still be added to a page.
class FillerRule {
 public:
  FillerRule(const Eligibility& eligibility, const std::vector<Suggestion>& page)
      : eligibility_(eligibility), on_page_(page.size()) {
    std::ranges::transform(page, on_page_.begin(), &Suggestion::node);
    std::ranges::sort(on_page_);
  }

  // Attributes go first, since they are cheap and may rule out nearly everyone.
  bool Allows(Node node, const graph::NodeSet& followers) const {
    return eligibility_.Check(node, followers, kAttributeReasons) == 0 &&
           eligibility_.Check(node, followers, ~kAttributeReasons) == 0 &&
           !std::ranges::binary_search(on_page_, node);
  }

 private:
  const Eligibility& eligibility_;
  std::vector<Node> on_page_;
};

// Nothing if the nodes that the graph keeps in order run out before the rest do.
std::optional<std::vector<Suggestion>> WalkMostFollowed(const graph::View& view,
                                                        const FillerRule& rule, size_t count,
                                                        Meter& meter) {
  std::vector<Suggestion> found;
  view.popularity().Walk([&](Node node, const graph::NodeSet& followers) {
    meter.Spend(kLookupWork);
    if (rule.Allows(node, followers)) found.push_back({0, followers.size(), node, 0});
    return found.size() < count;
  });
  if (found.size() < count && !view.popularity().complete()) return std::nullopt;
  return found;
}

std::vector<Node> AllowedByAttributes(const graph::View& view, const Eligibility& eligibility,
                                      Meter& meter) {
  meter.Spend(uint64_t{view.node_limit()} * 4);
  std::vector<Node> nodes;
  for (Node node = 0; node < view.node_limit(); ++node) {
    if (eligibility.Check(node, {}, kAttributeReasons) == 0) nodes.push_back(node);
  }
  return nodes;
}

std::vector<Suggestion> PickMostFollowed(const graph::View& view, const FillerRule& rule,
                                         size_t count, std::span<const Node> nodes, Meter& meter) {
  meter.Spend(nodes.size() * 4);
  TopK top(view, count);
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (i + kRowsAhead < nodes.size()) view.PrefetchIn(nodes[i + kRowsAhead]);
    const graph::NodeSet followers = view.In(nodes[i]);
    const Suggestion filler = {0, followers.size(), nodes[i], 0};
    if (!followers.empty() && top.Wants(filler) && rule.Allows(nodes[i], followers)) {
      top.Offer(filler);
    }
  }
  return std::move(top).Take();
}

}  // namespace

void FillFromGroups(const Search& search, std::vector<Suggestion>& page) {
  const FillerRule rule(search.eligibility, page);
  const auto allows = std::bind_front(&FillerRule::Allows, &rule);
  for (Suggestion each : RankByGroups(search, search.query.limit - page.size(), allows)) {
    each.score = 0;
    page.push_back(each);
  }
}

void FillWithPopular(const Search& search, std::vector<Suggestion>& page) {
  const graph::View& view = search.view;
  const Query& query = search.query;
  const Eligibility& eligibility = search.eligibility;
  Meter& meter = search.meter;
  const FillerRule rule(eligibility, page);
  const size_t count = query.limit - page.size();
  const std::optional<Shortlist>& shortlist = eligibility.shortlist();
  // A walk meets one of the shortlist about every node_limit / size steps.
  const bool walks = !shortlist || !Plan::Decide(query.plan.fill_from_shortlist,
                                                 shortlist->size() * shortlist->size() <
                                                     count * view.node_limit());
  auto fillers = walks ? WalkMostFollowed(view, rule, count, meter) : std::nullopt;
  if (!fillers) {
    const std::vector<Node> nodes =
        shortlist ? shortlist->Nodes(meter) : AllowedByAttributes(view, eligibility, meter);
    fillers = PickMostFollowed(view, rule, count, nodes, meter);
  }
  page.insert(page.end(), fillers->begin(), fillers->end());
}

void FillWithGiven(const Search& search, std::vector<Suggestion>& page) {
  const graph::View& view = search.view;
  const Query& query = search.query;
  search.meter.Spend(query.candidates->size() * 8 * kLookupWork);
  const FillerRule rule(search.eligibility, page);
  std::vector<Suggestion> given;
  for (const Node node : *query.candidates) {
    const graph::NodeSet followers = FollowersOf(view, node);
    if (rule.Allows(node, followers)) given.push_back({0, followers.size(), node, 0});
  }
  const auto end = given.begin() + std::min(given.size(), query.limit - page.size());
  std::ranges::partial_sort(given, end, [&](const Suggestion& a, const Suggestion& b) {
    return graph::WinsTie(a, b,
                          [&] { return IdOf(view, query, a.node) < IdOf(view, query, b.node); });
  });
  page.insert(page.end(), given.begin(), end);
}

}  // namespace mutuals::rank
