// The commands that each write one Change.
#include <optional>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"

namespace mutuals::cli {
namespace {

// `describe` runs after parsing and returns the change to write. `done` reports one that had an
// effect.
template <typename Describe>
absl::Status WriteChange(CommandLine& line, std::string_view done, Describe describe) {
  bool json = false;
  line.Switch("--json", json, "Print JSON");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  v1::WriteRequest request;
  ASSIGN_OR_RETURN(*request.add_changes(), absl::StatusOr<v1::Change>(describe()));
  ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::Write, request));
  if (json) {
    PrintJson(response);
  } else {
    fmt::print("{} (revision {})\n", response.changed_count() > 0 ? done : "Nothing changed",
               Printable(response.revision()));
  }
  return absl::OkStatus();
}

struct Roles {
  std::string_view a;
  std::string_view b;
};

constexpr Roles kEdge = {"One friend, or the follower", "The other friend, or whom A follows"};
constexpr Roles kBlock = {"Who blocks", "Who is blocked"};
constexpr Roles kDismissal = {"The viewer", "Who is not to be suggested to A"};

absl::Status WritePair(CommandLine& line, v1::Edge* (v1::Change::*kind)(), Roles roles,
                       std::string_view done) {
  v1::Change change;
  v1::Edge& pair = *(change.*kind)();
  line.Id("A", *pair.mutable_source(), roles.a);
  line.Id("B", *pair.mutable_target(), roles.b);
  return WriteChange(line, done, [&] { return change; });
}

}  // namespace

absl::Status Add(CommandLine& line) {
  return WritePair(line, &v1::Change::mutable_add_edge, kEdge, "Added");
}

absl::Status Remove(CommandLine& line) {
  return WritePair(line, &v1::Change::mutable_remove_edge, kEdge, "Removed");
}

absl::Status Block(CommandLine& line) {
  line.Footer("An edge between the two stays; `mutuals remove` ends that.");
  return WritePair(line, &v1::Change::mutable_block, kBlock, "Blocked");
}

absl::Status Unblock(CommandLine& line) {
  line.Footer("A block of A by B stays.");
  return WritePair(line, &v1::Change::mutable_unblock, kBlock, "Unblocked");
}

absl::Status Dismiss(CommandLine& line) {
  return WritePair(line, &v1::Change::mutable_dismiss, kDismissal, "Dismissed");
}

absl::Status Undismiss(CommandLine& line) {
  return WritePair(line, &v1::Change::mutable_undismiss, kDismissal, "Undismissed");
}

absl::Status Visibility(CommandLine& line) {
  v1::Change change;
  v1::Visibility& visibility = *change.mutable_set_visibility();
  std::optional<bool> suggestible;
  std::optional<bool> usable_as_mutual;
  line.Id("NODE", *visibility.mutable_node(), "Whose settings to change");
  line.Choice("--suggestible", suggestible, {{"true", true}, {"false", false}},
              "Whether others are offered this node");
  line.Choice("--usable-as-mutual", usable_as_mutual, {{"true", true}, {"false", false}},
              "Whether it is named, counted and scored as a mutual");
  line.Footer(
      "A setting that is left out keeps its value. `mutuals inspect` shows both.\n"
      "Example: mutuals visibility ana --suggestible false");
  return WriteChange(line, "Changed", [&]() -> absl::StatusOr<v1::Change> {
    if (!suggestible && !usable_as_mutual) {
      return UsageError("give --suggestible, --usable-as-mutual or both");
    }
    if (suggestible) visibility.set_suggestible(*suggestible);
    if (usable_as_mutual) visibility.set_usable_as_mutual(*usable_as_mutual);
    return change;
  });
}

absl::Status Delete(CommandLine& line) {
  v1::Change change;
  line.Id("NODE", *change.mutable_delete_node(), "The node to erase");
  line.Footer("Its edges and settings go, and so do others' blocks and dismissals of it.");
  return WriteChange(line, "Deleted", [&] { return change; });
}

}  // namespace mutuals::cli
