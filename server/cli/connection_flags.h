// The flags of every command that calls a server.
#pragma once

#include "server/cli/command_line.h"
#include "server/client/client.h"

namespace mutuals::cli {

// Binds the connection's flags after the command's own, parses the line, and sets up the channel.
// `options` holds the defaults.
absl::StatusOr<client::Client> ParseAndConnect(CommandLine& line, client::Options options = {});

}  // namespace mutuals::cli
