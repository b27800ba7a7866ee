// The parts of a snapshot that hold a graph's timeline: its nodes' activity, and its journal.
#pragma once

#include "core/graph/loader.h"
#include "mutuals/storage/v1/storage.pb.h"

namespace mutuals::engine {

void Append(graph::Node node, const graph::Activity& activity, storage::v1::Activities& chunk);
void Append(const graph::Journal::Entry& entry, storage::v1::Journal& chunk);

// False if the chunk cannot be part of the graph.
[[nodiscard]] bool Load(const storage::v1::Activities& chunk, graph::Loader& loader);
[[nodiscard]] bool Load(const storage::v1::Journal& chunk, graph::Loader& loader);

}  // namespace mutuals::engine
