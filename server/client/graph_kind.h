// Whether a server holds friendships or follows.
#pragma once

#include "core/graph/node.h"
#include "mutuals/v1/mutuals.pb.h"

namespace mutuals::client {

inline graph::Kind KindOf(const v1::GetStatsResponse& stats) {
  return stats.kind() == v1::GRAPH_KIND_FOLLOWS ? graph::Kind::kFollows : graph::Kind::kFriends;
}

}  // namespace mutuals::client
