// How a transfer reports to its caller, on the caller's thread.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::transfer {

// Takes the items that are done so far, and their fraction of the whole if that is known.
using ProgressFn = absl::FunctionRef<void(uint64_t count, std::optional<double> fraction)>;

// Takes whole lines of a list. An error ends the transfer.
using LineSink = absl::FunctionRef<absl::Status(std::string_view lines)>;

}  // namespace mutuals::transfer
