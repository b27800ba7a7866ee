#include "tests/bench/edge_list.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <deque>
#include <numeric>
#include <random>
#include <stdexcept>

#include "core/graph/loader.h"
#include "server/base/input_file.h"
#include "server/edgelist/reader.h"

namespace mutuals::bench {

using Action = graph::Change::Action;

EdgeList::EdgeList(const std::string& path) {
  absl::flat_hash_map<std::string, uint32_t> numbers;
  const auto number = [&](std::string_view id) {
    const auto [entry, added] = numbers.try_emplace(std::string(id), ids.size());
    if (added) ids.emplace_back(id);
    return entry->second;
  };
  const absl::StatusOr<InputFile> file = InputFile::Open(path);
  if (!file.ok()) throw std::runtime_error(path + ": " + file.status().ToString());
  const auto read = edgelist::ReadPairs(file->stream(), {}, [&](const edgelist::Pair& pair) {
    const uint32_t source = number(pair.source);
    edges.emplace_back(source, number(pair.target));
    return absl::OkStatus();
  });
  if (!read.ok()) throw std::runtime_error(path + ": " + read.status().ToString());

  std::vector<std::vector<uint32_t>> lists(node_count());
  for (const auto& [a, b] : edges) {
    lists[a].push_back(b);
    lists[b].push_back(a);
  }
  starts.push_back(0);
  for (std::vector<uint32_t>& list : lists) {
    std::ranges::sort(list);
    std::ranges::unique_copy(list, std::back_inserter(neighbors));
    starts.push_back(neighbors.size());
  }
}

std::unique_ptr<graph::Graph> EdgeList::Import() const {
  auto graph = std::make_unique<graph::Graph>(graph::Kind::kFriends);
  std::vector<graph::Change> write;
  for (const auto& [a, b] : edges) {
    write.push_back({Action::kLink, ids[a], ids[b]});
    if (write.size() < 10'000) continue;
    graph->Apply(std::exchange(write, {}));
    graph->Publish();
  }
  graph->Apply(write);
  return graph;
}

std::unique_ptr<graph::Graph> EdgeList::Churn() const {
  constexpr size_t kWriteSize = 16;
  auto graph = std::make_unique<graph::Graph>(graph::Kind::kFriends);
  std::mt19937_64 random(1);
  auto shuffled = edges;
  std::ranges::shuffle(shuffled, random);

  std::deque<graph::Change> removals;
  std::vector<graph::Change> write;
  for (const auto& [a, b] : shuffled) {
    write.push_back({Action::kLink, ids[a], ids[b]});
    const uint32_t stranger = neighbors[random() % neighbors.size()];
    if (random() % 2 == 0 && stranger != a && !std::ranges::binary_search(Friends(a), stranger)) {
      write.push_back({Action::kLink, ids[a], ids[stranger]});
      removals.push_back({Action::kUnlink, ids[a], ids[stranger]});
    }
    if (removals.size() > edges.size() / 50) {
      write.push_back(removals.front());
      removals.pop_front();
    }
    if (write.size() < kWriteSize) continue;
    graph->Apply(std::exchange(write, {}));
    graph->Publish();
  }
  write.insert(write.end(), removals.begin(), removals.end());
  graph->Apply(write);
  return graph;
}

std::unique_ptr<graph::Graph> EdgeList::Load() const {
  graph::Loader loader(graph::Kind::kFriends, node_count());
  bool valid = true;
  for (uint32_t node = 0; node < node_count(); ++node) valid &= loader.AddNode(node, ids[node], {});
  for (uint32_t node = 0; node < node_count(); ++node) {
    valid &=
        loader.SetList(graph::Relation::kEdge, graph::Direction::kOutgoing, node, Friends(node));
  }
  if (!valid) throw std::logic_error("the rows are not a graph");
  return std::move(loader).Finish();
}

}  // namespace mutuals::bench
