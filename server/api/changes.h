// Validates changes, and adds them to the one form of write that the engine takes.
#pragma once

#include "mutuals/v1/mutuals.pb.h"
#include "server/engine/write.h"

namespace mutuals::api {

absl::Status AddChange(const v1::Change& change, engine::Write& write);

// A write that adds or removes each of `edges`.
absl::StatusOr<engine::Write> WriteOfEdges(
    const google::protobuf::RepeatedPtrField<v1::Edge>& edges, graph::Change::Action action);

}  // namespace mutuals::api
