#include <algorithm>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/policy_report.h"

namespace mutuals::cli {
namespace {

void WarnOfDroppedKeys(const v1::Policy& before, const v1::Policy& after) {
  for (const std::string& key : before.must_match()) {
    if (std::ranges::count(after.must_match(), key) > 0) continue;
    fmt::print(stderr, "mutuals policy: warning: {} no longer has to match\n", Printable(key));
  }
}

// A mistyped key would empty every page.
void WarnOfUnusedKeys(const v1::Policy& policy, const v1::GetStatsResponse& stats) {
  for (const std::string& key : policy.must_match()) {
    if (stats.label_counts().contains(key)) continue;
    fmt::print(stderr,
               "mutuals policy: warning: no node has the label {}, so nobody is suggested\n",
               Printable(key));
  }
}

}  // namespace

absl::Status Policy(CommandLine& line) {
  std::vector<std::string> must_match;
  std::string cooldown_text;
  bool clear = false;
  bool json = false;
  line.Repeated("--must-match", "KEY", must_match,
                "Suggest only nodes whose label equals the viewer's. Name every key to keep");
  line.RequireUtf8("--must-match");
  line.Text("--removal-cooldown", "SPAN", cooldown_text,
            "Snooze a pair for this long when its edge is removed, as in 30d; 0 for none");
  line.Switch("--clear", clear, "Drop the parts that are not given, instead of keeping them");
  line.Switch("--json", json, "Print JSON");
  line.Footer(
      "Prints the policy, after any change. No request can waive it.\n"
      "Example: mutuals policy --must-match age --must-match tenant --removal-cooldown 30d");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  if (std::ranges::count(must_match, "") > 0) return UsageError("--must-match needs a key");
  std::optional<google::protobuf::Duration> cooldown;
  if (line.IsGiven("--removal-cooldown")) {
    ASSIGN_OR_RETURN(cooldown, ParseSpanFlag("--removal-cooldown", cooldown_text));
  }

  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  v1::SetPolicyRequest request;
  v1::Policy& policy = *request.mutable_policy();
  if (!clear) policy = stats.policy();
  if (!must_match.empty())
    policy.mutable_must_match()->Assign(must_match.begin(), must_match.end());
  if (cooldown) *policy.mutable_removal_cooldown() = *cooldown;
  if (cooldown && cooldown->seconds() == 0 && cooldown->nanos() == 0)
    policy.clear_removal_cooldown();

  Table table = PolicyRows(policy);
  if (table.empty()) table.push_back({"No policy"});
  std::string revision = stats.revision();
  if (clear || cooldown || !must_match.empty()) {
    ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::SetPolicy, request));
    revision = response.revision();
    if (!clear) WarnOfDroppedKeys(stats.policy(), policy);
  }
  WarnOfUnusedKeys(policy, stats);
  if (json) {
    PrintJson(policy);
  } else {
    table.push_back({"revision", Printable(revision)});
    PrintTable(table);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::cli
