// The server that mirrors the tables, as a reader needs to know it.
#pragma once

#include <string>

#include "server/client/client.h"
#include "server/sync/kind.h"

namespace mutuals::sync {

struct Mirror {
  bool IsSymmetric(Kind kind) const {
    return kind == Kind::kEdges && graph_kind == graph::Kind::kFriends;
  }

  const client::Client* client = nullptr;
  graph::Kind graph_kind = graph::Kind::kFriends;
  // Of sync's latest write, so that any replica answers with it.
  std::string revision;
};

}  // namespace mutuals::sync
