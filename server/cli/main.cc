// The `mutuals` executable: picks a subcommand and runs it.
#include <absl/synchronization/mutex.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#include <system_error>

#include "server/cli/commands/commands.h"

namespace mutuals::cli {
namespace {

struct Command {
  std::string_view name;
  absl::Status (*run)(CommandLine&);
  std::string_view summary;
};

constexpr Command kCommands[] = {
    {"serve", Serve, "Run the server"},
    {"sync", Sync, "Keep a server equal to tables in PostgreSQL"},
    {"import", Import, "Load edges, memberships, other pairs, labels or visibility from a file"},
    {"export", Export, "List every edge or other pair, or every node's labels or visibility"},
    {"suggest", Suggest, "Suggest friends for a node, or for everyone"},
    {"explain", Explain, "Say why a node is, or is not, suggested to another"},
    {"score", Score, "Score a pair by every formula"},
    {"mutuals", Mutuals, "List the mutuals of a pair"},
    {"add", Add, "Add a friendship or a follow"},
    {"remove", Remove, "Remove a friendship or a follow"},
    {"touch", Touch, "Record that a node was active"},
    {"join", Join, "Add a node to a group"},
    {"leave", Leave, "Take a node out of a group"},
    {"delete-group", DeleteGroup, "End every membership of a group"},
    {"block", Block, "Keep two nodes out of each other's suggestions and mutuals"},
    {"unblock", Unblock, "Lift a block"},
    {"dismiss", Dismiss, "Stop suggesting one node to another"},
    {"undismiss", Undismiss, "Undo a dismissal"},
    {"snooze", Snooze, "Stop suggesting one node to another for a time"},
    {"unsnooze", Unsnooze, "End a snooze early"},
    {"pending", Pending, "Record a request that awaits an answer"},
    {"unpending", Unpending, "End a pending request"},
    {"label", Label, "Set or remove a node's labels"},
    {"policy", Policy, "Show or change the rules that hold for every request"},
    {"visibility", Visibility, "Set whether a node is suggested, or used as a mutual"},
    {"delete", Delete, "Erase a node and everything that names it"},
    {"inspect", Inspect, "Describe a node, or list its neighbours, groups, blocks and other links"},
    {"stats", Stats, "Describe the graph"},
    {"health", Health, "Exit with 0 if the server is serving, and 1 if not"},
    {"backup", Backup, "Save the whole state of a running server to a file"},
    {"restore", Restore, "Fill a new store from a backup"},
    {"evaluate", Evaluate, "Measure which scorer suits the graph in a file"},
    {"tune", Tune, "Fit the learned scorer to a running server's graph"},
    {"bench", Bench, "Load a running server, and report throughput and latency"},
};

void PrintUsage(FILE* out) {
  fmt::print(out, "Exact friend suggestions from a live social graph\n\n");
  fmt::print(out, "Usage: mutuals COMMAND [OPTIONS]\n\nCommands:\n");
  for (const Command& command : kCommands) {
    fmt::print(out, "  {:<14}{}\n", command.name, command.summary);
  }
  fmt::print(out,
             "\n`mutuals COMMAND --help` describes one; `mutuals --version` names this build.\n");
}

// Output that did not reach its file, as on a full disk, makes the command a failure.
absl::Status RunAndFlush(const Command& command, CommandLine& line) {
  try {
    RETURN_IF_ERROR(command.run(line));
  } catch (const std::system_error& error) {  // How fmt::print reports a failed write.
    return absl::UnknownError(error.what());
  }
  if (std::fflush(stdout) != 0) return absl::ErrnoToStatus(errno, "cannot write the output");
  return absl::OkStatus();
}

int Dispatch(std::span<char*> arguments) {
  if (arguments.empty()) {
    PrintUsage(stderr);
    return kUsageExitStatus;
  }
  const std::string_view name = arguments.front();
  if (name == "--help" || name == "-h" || name == "help") {
    PrintUsage(stdout);
    return EXIT_SUCCESS;
  }
  if (name == "--version") {
    fmt::print("mutuals {}\n", MUTUALS_VERSION);
    return EXIT_SUCCESS;
  }
  for (const Command& command : kCommands) {
    if (command.name != name) continue;
    CommandLine line(command.name, command.summary, arguments.subspan(1));
    return line.Finish(RunAndFlush(command, line));
  }
  fmt::print(stderr, "mutuals: there is no command {:?} (see `mutuals --help`)\n",
             // What follows may be a URL's password.
             name.substr(0, name.find_first_of(":=")));
  return kUsageExitStatus;
}

}  // namespace
}  // namespace mutuals::cli

int main(int argc, char** argv) {
  // Debian's Abseil checks every lock for deadlocks, which triples the cost of gRPC's locking.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  return mutuals::cli::Dispatch(std::span(argv, argc).subspan(1));
}
