#include "core/evaluate/edge_list.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "core/graph/loader.h"

namespace mutuals::evaluate {
namespace {

using graph::Direction;
using graph::Relation;

// `numbers` rises with the view's own numbers.
std::vector<Edge> CopyPairs(const graph::View& view, Relation relation,
                            std::span<const Node> numbers) {
  const bool symmetric = graph::IsSymmetric(view.kind(), relation);
  std::vector<Edge> pairs;
  pairs.reserve(view.counts().of(relation));
  for (Node source = 0; source < view.node_limit(); ++source) {
    const size_t first = pairs.size();
    view.Links(source, relation, Direction::kOutgoing).ForEach([&](Node target) {
      if (!symmetric || source < target) pairs.push_back({numbers[source], numbers[target]});
    });
    std::ranges::sort(std::span(pairs).subspan(first), {}, &Edge::target);
  }
  return pairs;
}

void Require(bool loaded) {
  if (!loaded) throw std::logic_error("an edge list breaks its invariants");
}

// A counting sort by owner. The pairs are in order, so each list comes out in order too.
void LoadLists(const EdgeList& list, Relation relation, Direction direction,
               std::span<const Role> roles, graph::Loader& loader) {
  const bool to_groups = relation == Relation::kMembership;
  const std::vector<Edge>& pairs = to_groups                     ? list.memberships
                                   : relation == Relation::kEdge ? list.edges
                                                                 : list.blocks;
  const Node first_target = to_groups ? list.ids.size() : 0;
  if (pairs.empty()) return;
  const bool outgoing = direction == Direction::kOutgoing;
  const bool incoming = !outgoing || graph::IsSymmetric(list.kind, relation);
  const auto for_each = [&](auto visit) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (relation == Relation::kEdge && roles[i] != Role::kVisible) continue;
      if (outgoing) visit(pairs[i].source, first_target + pairs[i].target);
      if (incoming) visit(first_target + pairs[i].target, pairs[i].source);
    }
  };
  std::vector<size_t> cursors(list.ids.size() + list.group_ids.size() + 1);
  for_each([&](Node owner, Node /*member*/) { ++cursors[owner + 1]; });
  std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
  std::vector<Node> members(cursors.back());
  for_each([&](Node owner, Node member) { members[cursors[owner]++] = member; });

  size_t start = 0;
  for (Node owner = 0; owner + 1 < cursors.size(); start = cursors[owner++]) {
    const auto own = std::span(members).subspan(start, cursors[owner] - start);
    if (!own.empty()) Require(loader.SetList(relation, direction, owner, own));
  }
}

void CopyTimes(const graph::View& view, std::span<const Node> numbers, EdgeList& list) {
  const std::vector<graph::Journal::Entry> journal = view.DatedEdges();
  if (journal.empty()) return;
  list.histories.resize(list.ids.size());
  for (Node node = 0; node < view.node_limit(); ++node) {
    if (view.InUse(node)) list.histories[numbers[node]] = view.timeline()[node].edges;
  }
  list.times.assign(list.edges.size(), std::numeric_limits<double>::quiet_NaN());
  for (const graph::Journal::Entry& entry : journal) {
    const Edge edge = {numbers[entry.source], numbers[entry.target]};
    list.times[std::ranges::lower_bound(list.edges, list.Normalized(edge)) - list.edges.begin()] =
        entry.time;
    list.histories[edge.source] = entry.before[0];
    list.histories[edge.target] = entry.before[1];
  }
  // An edge that was removed, or whose other end was erased, is not replayed. If it is recent, the
  // history that it left behind would lie in the replay's future.
  for (graph::EdgeHistory& history : list.histories) {
    if (history.last > view.timeline().journal().floor()) history = {};
  }
}

void LoadTimes(const EdgeList& list, std::span<const Role> roles, graph::Loader& loader) {
  std::vector<graph::EdgeHistory> histories = list.histories;
  histories.resize(list.ids.size());
  for (size_t i = 0; i < list.edges.size(); ++i) {
    if (roles[i] != Role::kVisible || std::isnan(list.times[i])) continue;
    histories[list.edges[i].source].Add(list.SecondOf(i));
    histories[list.edges[i].target].Add(list.SecondOf(i));
  }
  loader.SetClock(std::ranges::max(histories, {}, &graph::EdgeHistory::last).last, graph::kNever);
  for (Node node = 0; node < histories.size(); ++node) {
    if (!histories[node].empty()) Require(loader.SetActivity(node, {histories[node]}));
  }
}

}  // namespace

EdgeList EdgeList::CopyOf(const graph::View& view) {
  EdgeList list = {view.kind()};
  std::vector<Node> numbers(view.node_limit());
  for (Node node = 0; node < view.node_limit(); ++node) {
    if (view.InUse(node)) list.visibility.push_back(graph::VisibilityOf(view.In(node)));
    if (!view.InUse(node) && !view.IsGroup(node)) continue;
    std::vector<std::string>& ids = view.IsGroup(node) ? list.group_ids : list.ids;
    numbers[node] = ids.size();
    ids.emplace_back(view.Id(node));
  }
  list.edges = CopyPairs(view, Relation::kEdge, numbers);
  list.blocks = CopyPairs(view, Relation::kBlock, numbers);
  list.memberships = CopyPairs(view, Relation::kMembership, numbers);
  CopyTimes(view, numbers, list);
  return list;
}

Edge EdgeList::Normalized(Edge pair) const {
  const bool turn = kind == graph::Kind::kFriends && pair.target < pair.source;
  return turn ? Edge{pair.target, pair.source} : pair;
}

bool EdgeList::Has(Edge pair) const { return std::ranges::binary_search(edges, Normalized(pair)); }

graph::Second EdgeList::SecondOf(size_t edge) const {
  return static_cast<graph::Second>(std::clamp<double>(times[edge], 1, UINT32_MAX));
}

std::unique_ptr<graph::Graph> EdgeList::Build(std::span<const Role> roles, bool with_times) const {
  graph::Loader loader(kind, ids.size() + group_ids.size());
  for (Node node = 0; node < ids.size(); ++node) {
    Require(loader.AddNode(node, ids[node], visibility[node]));
  }
  for (size_t group = 0; group < group_ids.size(); ++group) {
    Require(loader.AddGroup(ids.size() + group, group_ids[group]));
  }
  if (with_times) LoadTimes(*this, roles, loader);
  for (const Relation relation : {Relation::kEdge, Relation::kBlock, Relation::kMembership}) {
    LoadLists(*this, relation, Direction::kOutgoing, roles, loader);
    if (!graph::IsSymmetric(kind, relation)) {
      LoadLists(*this, relation, Direction::kIncoming, roles, loader);
    }
  }
  std::unique_ptr<graph::Graph> graph = std::move(loader).Finish();
  Require(graph != nullptr);
  return graph;
}

}  // namespace mutuals::evaluate
