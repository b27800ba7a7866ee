// The subcommands. main.cc names them, and command.h shows how one is written.
#pragma once

#include "server/commands/command.h"

namespace mutuals::commands {

absl::Status Stats(CommandLine& line);

}  // namespace mutuals::commands
