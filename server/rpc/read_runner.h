// Runs the body of a read with this thread's scratch memory, under a meter.
#pragma once

#include <functional>
#include <optional>

#include "server/rpc/backend.h"
#include "server/rpc/handlers/handlers.h"

namespace mutuals::rpc {

enum class Effort {
  // On this thread alone, for at most a few hundred microseconds.
  kOrdinary,
  // For as long as it is wanted, with any idle threads of the expensive lane.
  kExpensive,
};

// Nothing if the read passed what `effort` allows, or `wanted` turned false.
std::optional<absl::Status> RunRead(Backend& backend, Effort effort, const engine::State& state,
                                    const std::function<bool()>& wanted,
                                    const std::function<absl::Status(Read&)>& body);

}  // namespace mutuals::rpc
