#include <fmt/format.h>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"
#include "server/cli/read_flags.h"
#include "server/cli/suggestion_report.h"

namespace mutuals::cli {

absl::Status Explain(CommandLine& line) {
  v1::ExplainSuggestionRequest request;
  std::string viewer;
  SuggestFlags flags{.max_named_mutuals = 3, .max_named_groups = 3};
  bool json = false;
  line.Id("VIEWER", viewer, "Whose page it is");
  line.Id("TARGET", *request.mutable_target(), "The node that is, or is not, on it");
  flags.Bind(line);
  line.Switch("--json", json, "Print JSON");
  line.Footer(
      "The answer reveals blocks, so it is for staff and not for the viewer.\n"
      "Example: mutuals explain ana gus --filter age=minor");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  ASSIGN_OR_RETURN(*request.mutable_request(), flags.ToRequest());
  request.mutable_request()->set_node(viewer);

  ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::ExplainSuggestion, request));
  if (json) {
    PrintJson(response);
    return absl::OkStatus();
  }
  const std::string target = Printable(request.target());
  Table table;
  if (!response.reasons().empty()) {
    fmt::print("{} is not suggested to {}.\n", target, Printable(viewer));
    for (const int number : response.reasons()) {
      const auto reason = static_cast<v1::Reason>(number);
      table.push_back({NameOf(reason), std::string(MeaningOf(reason))});
    }
  } else if (response.rank() == 0) {
    fmt::print("{} may be suggested to {}, but ranks past {}.\n", target, Printable(viewer),
               fmt::group_digits(limits::kSuggestions));
  } else {
    ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
    fmt::print("{} may be suggested to {}.\n", target, Printable(viewer));
    table = {{"rank", fmt::to_string(response.rank())},
             {"score", FormatScore(response.suggestion().score())},
             {"reason", WhySuggested(response.suggestion(), request.request(), stats.kind())}};
  }
  PrintTable(table);
  return absl::OkStatus();
}

}  // namespace mutuals::cli
