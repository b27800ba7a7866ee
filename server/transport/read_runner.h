// Runs the body of a read with this thread's scratch memory, under a meter.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>

#include "server/transport/dispatcher.h"

namespace mutuals::transport {

enum class Effort {
  // On this thread alone, for at most a few hundred microseconds.
  kOrdinary,
  // For as long as the caller waits, with any idle threads of the expensive pool.
  kExpensive,
};

// Nothing if the read passed what `effort` allows.
std::optional<absl::Status> RunRead(Dispatcher& dispatcher, Effort effort,
                                    const engine::State& state, const Caller& caller,
                                    absl::FunctionRef<absl::Status(api::Read&)> body);

}  // namespace mutuals::transport
