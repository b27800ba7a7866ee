#include "core/evaluate/edge_list.h"

#include <algorithm>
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
  const std::vector<Edge>& pairs = relation == Relation::kEdge ? list.edges : list.blocks;
  const bool outgoing = direction == Direction::kOutgoing;
  const bool incoming = !outgoing || graph::IsSymmetric(list.kind, relation);
  const auto for_each = [&](auto visit) {
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (relation == Relation::kEdge && roles[i] != Role::kVisible) continue;
      if (outgoing) visit(pairs[i].source, pairs[i].target);
      if (incoming) visit(pairs[i].target, pairs[i].source);
    }
  };
  std::vector<size_t> cursors(list.ids.size() + 1);
  for_each([&](Node owner, Node /*member*/) { ++cursors[owner + 1]; });
  std::partial_sum(cursors.begin(), cursors.end(), cursors.begin());
  std::vector<Node> members(cursors.back());
  for_each([&](Node owner, Node member) { members[cursors[owner]++] = member; });

  size_t start = 0;
  for (Node owner = 0; owner < list.ids.size(); start = cursors[owner++]) {
    const auto own = std::span(members).subspan(start, cursors[owner] - start);
    if (!own.empty()) Require(loader.SetList(relation, direction, owner, own));
  }
}

}  // namespace

EdgeList EdgeList::CopyOf(const graph::View& view) {
  EdgeList list = {view.kind()};
  std::vector<Node> numbers(view.node_limit());
  for (Node node = 0; node < view.node_limit(); ++node) {
    if (!view.InUse(node)) continue;
    numbers[node] = list.ids.size();
    list.ids.emplace_back(view.Id(node));
    list.visibility.push_back(graph::VisibilityOf(view.In(node)));
  }
  list.edges = CopyPairs(view, Relation::kEdge, numbers);
  list.blocks = CopyPairs(view, Relation::kBlock, numbers);
  return list;
}

Edge EdgeList::Normalized(Edge pair) const {
  const bool turn = kind == graph::Kind::kFriends && pair.target < pair.source;
  return turn ? Edge{pair.target, pair.source} : pair;
}

bool EdgeList::Has(Edge pair) const { return std::ranges::binary_search(edges, Normalized(pair)); }

std::unique_ptr<graph::Graph> EdgeList::Build(std::span<const Role> roles) const {
  graph::Loader loader(kind, ids.size());
  for (Node node = 0; node < ids.size(); ++node) {
    Require(loader.AddNode(node, ids[node], visibility[node]));
  }
  for (const Relation relation : {Relation::kEdge, Relation::kBlock}) {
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
