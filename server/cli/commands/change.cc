// The commands that each write one Change.
#include <google/protobuf/util/time_util.h>

#include <optional>

#include "server/base/wall_clock.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"
#include "server/cli/times.h"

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
constexpr Roles kRequest = {"Who asked", "Who has yet to answer"};

void BindPair(CommandLine& line, v1::Edge& pair, Roles roles) {
  line.Id("A", *pair.mutable_source(), roles.a);
  line.Id("B", *pair.mutable_target(), roles.b);
}

absl::Status WritePair(CommandLine& line, v1::Edge* (v1::Change::*kind)(), Roles roles,
                       std::string_view done) {
  v1::Change change;
  BindPair(line, *(change.*kind)(), roles);
  return WriteChange(line, done, [&] { return change; });
}

absl::Status WriteMembership(CommandLine& line, v1::Membership* (v1::Change::*kind)(),
                             std::string_view done) {
  v1::Change change;
  v1::Membership& membership = *(change.*kind)();
  line.Id("NODE", *membership.mutable_node(), "The member");
  line.Id("GROUP", *membership.mutable_group(), "A school, an employer, a club or the like");
  return WriteChange(line, done, [&] { return change; });
}

void BindTime(CommandLine& line, std::optional<std::string>& time) {
  line.Text("--time", "TIME", time, "When, as in 2024-01-31T09:30:00Z, if not now");
}

absl::StatusOr<google::protobuf::Timestamp> TimeOrNow(const std::optional<std::string>& time) {
  return time ? ParseMoment("--time", *time) : ToTimestamp(WallClockNow());
}

v1::Snooze& BindSnoozedPair(CommandLine& line, v1::Change& change) {
  v1::Snooze& snooze = *change.mutable_snooze();
  line.Id("A", *snooze.mutable_source(), kDismissal.a);
  line.Id("B", *snooze.mutable_target(), kDismissal.b);
  return snooze;
}

}  // namespace

absl::Status Add(CommandLine& line) {
  v1::Change change;
  v1::Edge& edge = *change.mutable_add_edge();
  std::optional<std::string> time;
  bool undated = false;
  BindPair(line, edge, kEdge);
  BindTime(line, time);
  line.Switch("--undated", undated, "Give the edge no time, as for an old one whose time is lost");
  line.Footer("An edge that is already present stays as it is, whatever the time.");
  return WriteChange(line, "Added", [&]() -> absl::StatusOr<v1::Change> {
    if (undated && time) return UsageError("--time and --undated cannot be combined");
    if (!undated) {
      ASSIGN_OR_RETURN(*edge.mutable_time(), TimeOrNow(time));
    }
    return change;
  });
}

absl::Status Remove(CommandLine& line) {
  return WritePair(line, &v1::Change::mutable_remove_edge, kEdge, "Removed");
}

absl::Status Touch(CommandLine& line) {
  v1::Change change;
  v1::Touch& touch = *change.mutable_touch();
  std::optional<std::string> time;
  line.Id("NODE", *touch.mutable_node(), "Who was seen");
  BindTime(line, time);
  line.Footer(
      "A time before the node's last activity changes nothing. `mutuals inspect` shows it.");
  return WriteChange(line, "Touched", [&]() -> absl::StatusOr<v1::Change> {
    ASSIGN_OR_RETURN(*touch.mutable_time(), TimeOrNow(time));
    return change;
  });
}

absl::Status Join(CommandLine& line) {
  line.Footer("A group exists while it has a member, and has nothing to do with a node of its id.");
  return WriteMembership(line, &v1::Change::mutable_join, "Joined");
}

absl::Status Leave(CommandLine& line) {
  return WriteMembership(line, &v1::Change::mutable_leave, "Left");
}

absl::Status DeleteGroup(CommandLine& line) {
  v1::Change change;
  line.Id("GROUP", *change.mutable_delete_group(), "The group whose members all leave");
  return WriteChange(line, "Deleted", [&] { return change; });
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

absl::Status Snooze(CommandLine& line) {
  v1::Change change;
  v1::Snooze& snooze = BindSnoozedPair(line, change);
  std::string span_text;
  std::string until;
  line.Text("--for", "SPAN", span_text, "For how long, by this machine's clock: 7d, 12h, 90m");
  line.Text("--until", "TIME", until, "Until when, as in 2030-01-31T09:30:00Z");
  line.Footer("It replaces any earlier snooze of B by A.\nExample: mutuals snooze ana bo --for 7d");
  return WriteChange(line, "Snoozed", [&]() -> absl::StatusOr<v1::Change> {
    if (span_text.empty() == until.empty()) return UsageError("give either --for or --until");
    const auto now = ToTimestamp(WallClockNow());
    if (until.empty()) {
      ASSIGN_OR_RETURN(const auto span, ParseSpanFlag("--for", span_text));
      *snooze.mutable_until() = now + span;
    } else {
      ASSIGN_OR_RETURN(*snooze.mutable_until(), ParseMoment("--until", until));
    }
    if (snooze.until() > now) return change;
    return UsageError("{} must end in the future; `mutuals unsnooze` lifts a snooze",
                      until.empty() ? "--for" : "--until");
  });
}

absl::Status Unsnooze(CommandLine& line) {
  v1::Change change;
  BindSnoozedPair(line, change);
  line.Footer("A snooze of A by B stays. Removing a friendship under a cooldown makes both.");
  return WriteChange(line, "Unsnoozed", [&] { return change; });
}

absl::Status Pending(CommandLine& line) {
  line.Footer("B is not suggested to A, nor A to B in a friends graph, until `mutuals unpending`.");
  return WritePair(line, &v1::Change::mutable_add_pending, kRequest, "Pending");
}

absl::Status Unpending(CommandLine& line) {
  line.Footer("A request from B to A stays. If B accepted, `mutuals add` makes the edge.");
  return WritePair(line, &v1::Change::mutable_remove_pending, kRequest, "No longer pending");
}

absl::Status Label(CommandLine& line) {
  v1::Change change;
  v1::Labels& labels = *change.mutable_set_labels();
  std::vector<std::string> assignments;
  line.Id("NODE", *labels.mutable_node(), "Whose labels to change");
  line.Positional("LABEL", assignments, "KEY=VALUE, or KEY= to remove the key");
  line.RequireUtf8("LABEL");
  line.Footer(
      "A key that is left out keeps its value. `mutuals inspect` shows them all.\n"
      "Example: mutuals label ana age=minor country=NZ");
  return WriteChange(line, "Labelled", [&]() -> absl::StatusOr<v1::Change> {
    for (const std::string& text : assignments) {
      const size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos) {
        return UsageError("LABEL must be KEY=VALUE, as in age=minor, not {:?}", text);
      }
      const std::string key = text.substr(0, equals);
      if (!labels.mutable_labels()->insert({key, text.substr(equals + 1)}).second) {
        return UsageError("the key {:?} is given twice, and a key has one value", key);
      }
    }
    return change;
  });
}

absl::Status Visibility(CommandLine& line) {
  v1::Change change;
  v1::Visibility& visibility = *change.mutable_set_visibility();
  std::optional<bool> suggestible;
  std::optional<bool> usable_as_mutual;
  std::optional<bool> withdrawn;
  line.Id("NODE", *visibility.mutable_node(), "Whose settings to change");
  line.Choice("--suggestible", suggestible, {{"true", true}, {"false", false}},
              "Whether others are offered this node");
  line.Choice("--usable-as-mutual", usable_as_mutual, {{"true", true}, {"false", false}},
              "Whether it is named, counted and scored as a mutual");
  line.Choice("--withdrawn", withdrawn, {{"true", true}, {"false", false}},
              "Whether both are off for now, as for a deactivated account");
  line.Footer(
      "A setting that is left out keeps its value. `mutuals inspect` shows what is in effect.\n"
      "Example: mutuals visibility ana --suggestible false");
  return WriteChange(line, "Changed", [&]() -> absl::StatusOr<v1::Change> {
    if (!suggestible && !usable_as_mutual && !withdrawn) {
      return UsageError("give one or more of --suggestible, --usable-as-mutual and --withdrawn");
    }
    if (suggestible) visibility.set_suggestible(*suggestible);
    if (usable_as_mutual) visibility.set_usable_as_mutual(*usable_as_mutual);
    if (withdrawn) visibility.set_withdrawn(*withdrawn);
    return change;
  });
}

absl::Status Delete(CommandLine& line) {
  v1::Change change;
  line.Id("NODE", *change.mutable_delete_node(), "The node to erase");
  line.Footer(
      "Its edges, groups, activity, labels and settings go, as does every pair that names it.");
  return WriteChange(line, "Deleted", [&] { return change; });
}

}  // namespace mutuals::cli
