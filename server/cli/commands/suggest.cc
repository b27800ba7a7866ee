#include <fmt/format.h>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/list_output.h"
#include "server/cli/output.h"
#include "server/cli/read_flags.h"
#include "server/transfer/suggest_all.h"

namespace mutuals::cli {
namespace {

// "12 mutual friends: ana, bo, …", or "followed by 12 accounts that cy follows: ana, bo, …".
std::string Reason(const v1::Suggestion& suggestion, std::string_view viewer, v1::GraphKind kind) {
  if (suggestion.origin() == v1::ORIGIN_POPULAR) return "popular";
  const uint32_t count = suggestion.mutual_count();
  std::string reason = kind == v1::GRAPH_KIND_FOLLOWS
                           ? fmt::format("followed by {} that {} follows",
                                         Counted(count, "account"), Printable(viewer))
                           : Counted(count, "mutual friend");
  std::vector<std::string> names;
  for (const std::string& mutual : suggestion.mutuals()) names.push_back(Printable(mutual));
  if (names.empty()) return reason;
  if (names.size() < count) names.emplace_back("…");
  return fmt::format("{}: {}", reason, fmt::join(names, ", "));
}

absl::Status PrintSuggestions(const client::Client& client, std::string_view viewer,
                              const v1::SuggestFriendsResponse& response) {
  if (response.suggestions().empty()) {
    fmt::print("No suggestions for {}{}.\n", Printable(viewer),
               response.node_known() ? "" : ", who has no edges");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  Table table = {{"NODE", "SCORE", "REASON"}};
  for (const v1::Suggestion& suggestion : response.suggestions()) {
    table.push_back({Printable(suggestion.node()), FormatScore(suggestion.score()),
                     Reason(suggestion, viewer, stats.kind())});
  }
  PrintTable(table);
  return absl::OkStatus();
}

absl::Status ListEveryone(const client::Client& client, const v1::SuggestFriendsRequest& request,
                          const ListFlags& flags) {
  Progress progress("Answered", "node");
  ASSIGN_OR_RETURN(ListOutput output, ListOutput::Open(flags, progress));
  const auto append = [&](std::string_view lines) { return output.Append(lines); };
  return output.Finish(
      transfer::SuggestAll(client, request, output.format(), append, progress.Updater()));
}

}  // namespace

absl::Status Suggest(CommandLine& line) {
  std::optional<std::string> node;
  SuggestFlags flags{.max_named_mutuals = 3};
  bool json = false;
  bool all = false;
  ListFlags list;
  line.Positional("NODE", node, "The viewer");
  line.RequireUtf8("NODE");
  flags.Bind(line);
  line.Switch("--json", json, "Print JSON");
  line.Group("For everyone");
  line.Switch("--all", all, "List the suggestions of every node that has an edge");
  list.BindFormat(line);
  line.Text("--output", "FILE", list.path, "Write here, and only once the list is whole");
  line.Footer("Example: mutuals suggest ana --scorer jaccard --limit 5 --exclude bo");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));

  v1::SuggestFriendsRequest request = flags.ToRequest();
  if (all == node.has_value()) return UsageError("give either NODE or --all");
  if (all) {
    if (json) list.format = edgelist::Format::kJsonLines;
    return ListEveryone(client, request, list);
  }
  for (const char* flag : {"--format", "--output"}) {
    if (line.SourceOf(flag) == CommandLine::Source::kArguments) {
      return UsageError("{} needs --all", flag);
    }
  }
  request.set_node(*node);
  ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::SuggestFriends, request));
  if (!json) return PrintSuggestions(client, *node, response);
  PrintJson(response);
  return absl::OkStatus();
}

}  // namespace mutuals::cli
