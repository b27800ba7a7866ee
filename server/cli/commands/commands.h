// The subcommands. main.cc names them, and command_line.h shows how one is written.
#pragma once

#include "server/cli/command_line.h"

namespace mutuals::cli {

absl::Status Serve(CommandLine& line);

absl::Status Suggest(CommandLine& line);
absl::Status Explain(CommandLine& line);
absl::Status Score(CommandLine& line);
absl::Status Mutuals(CommandLine& line);

absl::Status Add(CommandLine& line);
absl::Status Remove(CommandLine& line);
absl::Status Touch(CommandLine& line);
absl::Status Join(CommandLine& line);
absl::Status Leave(CommandLine& line);
absl::Status DeleteGroup(CommandLine& line);
absl::Status Block(CommandLine& line);
absl::Status Unblock(CommandLine& line);
absl::Status Dismiss(CommandLine& line);
absl::Status Undismiss(CommandLine& line);
absl::Status Snooze(CommandLine& line);
absl::Status Unsnooze(CommandLine& line);
absl::Status Pending(CommandLine& line);
absl::Status Unpending(CommandLine& line);
absl::Status Label(CommandLine& line);
absl::Status Policy(CommandLine& line);
absl::Status Visibility(CommandLine& line);
absl::Status Delete(CommandLine& line);

absl::Status Sync(CommandLine& line);
absl::Status Import(CommandLine& line);
absl::Status Export(CommandLine& line);

absl::Status Inspect(CommandLine& line);
absl::Status Stats(CommandLine& line);
absl::Status Health(CommandLine& line);
absl::Status Backup(CommandLine& line);
absl::Status Restore(CommandLine& line);
absl::Status Evaluate(CommandLine& line);
absl::Status Tune(CommandLine& line);
absl::Status Bench(CommandLine& line);

}  // namespace mutuals::cli
