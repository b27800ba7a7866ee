// Ranks suggestions in this process, with no server.
#include <iostream>
#include <vector>

#include "core/graph/graph.h"
#include "core/rank/suggest.h"

int main() {
  mutuals::graph::Graph graph(mutuals::graph::Kind::kFriends);
  const std::vector<mutuals::graph::Change> friendships = {{.source = "ana", .target = "bo"},
                                                           {.source = "bo", .target = "cy"}};
  graph.Apply(friendships);

  // Any number of threads may read a view, each with a Scratch of its own.
  const auto view = graph.Publish();
  mutuals::rank::Scratch scratch;
  mutuals::rank::Meter meter;
  for (const auto& suggestion : Suggest(*view, {.viewer = view->Find("ana")}, scratch, meter)) {
    std::cout << view->Id(suggestion.node) << '\n';
  }
}
