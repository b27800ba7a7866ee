#include <fmt/format.h>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/list_output.h"
#include "server/cli/output.h"
#include "server/cli/read_flags.h"
#include "server/cli/suggestion_report.h"
#include "server/transfer/suggest_all.h"

namespace mutuals::cli {
namespace {

absl::Status PrintSuggestions(const client::Client& client,
                              const v1::SuggestFriendsRequest& request,
                              const v1::SuggestFriendsResponse& response) {
  if (response.suggestions().empty()) {
    fmt::print("No suggestions for {}{}.\n", Printable(request.node()),
               response.node_known() ? "" : ", who has no edges");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  Table table = {{"NODE", "SCORE", "REASON"}};
  for (const v1::Suggestion& suggestion : response.suggestions()) {
    table.push_back({Printable(suggestion.node()), FormatScore(suggestion.score()),
                     WhySuggested(suggestion, request, stats.kind())});
  }
  PrintTable(table);
  return absl::OkStatus();
}

absl::Status ListEveryone(const client::Client& client, const v1::SuggestFriendsRequest& request,
                          const std::optional<transfer::ViewerFile>& viewers,
                          const ListFlags& flags) {
  Progress progress("Answered", "node");
  ASSIGN_OR_RETURN(ListOutput output, ListOutput::Open(flags, progress));
  const auto append = [&](std::string_view lines) { return output.Append(lines); };
  return output.Finish(
      transfer::SuggestAll(client, request, viewers, output.format(), append, progress.Updater()));
}

}  // namespace

absl::Status Suggest(CommandLine& line) {
  std::optional<std::string> node;
  SuggestFlags flags{.max_named_mutuals = 3, .max_named_groups = 3};
  bool json = false;
  bool all = false;
  transfer::ViewerFile viewers;
  ListFlags list;
  line.Positional("NODE", node, "The viewer");
  line.RequireUtf8("NODE");
  flags.Bind(line);
  line.Switch("--json", json, "Print JSON");
  line.Group("For everyone");
  line.Switch("--all", all, "List the suggestions of every node that has an edge");
  line.Text("--viewers", "FILE", viewers.path,
            "Answer only these, in order: one id a line, gzipped or not; - for standard input");
  line.Choice("--viewers-header", viewers.header, {{"true", true}, {"false", false}},
              "Whether its first line is a header, which is assumed of a name such as user_id");
  list.BindFormat(line);
  line.Text("--output", "FILE", list.path, "Write here, and only once the list is whole");
  line.Footer("Example: mutuals suggest ana --scorer jaccard --limit 5 --exclude bo");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));

  ASSIGN_OR_RETURN(v1::SuggestFriendsRequest request, flags.ToRequest());
  if (all == node.has_value()) return UsageError("give either NODE or --all");
  if (all) {
    if (json) list.format = edgelist::Format::kJsonLines;
    if (!line.IsGiven("--viewers")) return ListEveryone(client, request, std::nullopt, list);
    if (viewers.path.empty()) return UsageError("--viewers needs a file");
    return ListEveryone(client, request, viewers, list);
  }
  for (const char* flag : {"--format", "--output", "--viewers", "--viewers-header"}) {
    if (line.SourceOf(flag) == CommandLine::Source::kArguments) {
      return UsageError("{} needs --all", flag);
    }
  }
  request.set_node(*node);
  ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::SuggestFriends, request));
  if (!json) return PrintSuggestions(client, request, response);
  PrintJson(response);
  return absl::OkStatus();
}

}  // namespace mutuals::cli
