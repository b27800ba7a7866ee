// The mutuals, the shared groups and the scores of one given pair, at any distance.
//
// Each function throws Interrupted if its meter says stop.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/graph/view.h"
#include "core/rank/meter.h"
#include "core/rank/query.h"
#include "core/rank/scratch.h"

namespace mutuals::rank {

struct Mutual {
  Node node;
  uint32_t degree;
};

// In no particular order. A pair with a block, in either direction, has none.
std::vector<Mutual> FindMutuals(const graph::View& view, Node viewer, Node other, Scratch& scratch,
                                Meter& meter);

// The groups that both are in, in no particular order, each with its size as its degree.
std::vector<Mutual> FindSharedGroups(const graph::View& view, Node viewer, Node other,
                                     Scratch& scratch, Meter& meter);

// Keeps the `count` most telling, in order: smaller degree, then smaller id.
void KeepMostTelling(const graph::View& view, size_t count, std::vector<Mutual>& mutuals);

struct PairScores {
  uint32_t common_neighbors = 0;
  double jaccard = 0;
  double resource_allocation = 0;
  double adamic_adar = 0;
  double preferential_attachment = 0;
  uint32_t total_neighbors = 0;
  bool connected = false;
};

// Nothing stands for an id that the graph does not have. The scores equal Suggest's bit for bit.
PairScores ScorePair(const graph::View& view, std::optional<Node> viewer, std::optional<Node> other,
                     Scratch& scratch, Meter& meter);

}  // namespace mutuals::rank
