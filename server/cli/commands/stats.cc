#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"
#include "server/cli/policy_report.h"
#include "server/cli/times.h"

namespace mutuals::cli {

absl::Status Stats(CommandLine& line) {
  bool json = false;
  line.Switch("--json", json, "Print JSON");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));

  const std::map<std::string, std::string> feeds(stats.feed_positions().begin(),
                                                 stats.feed_positions().end());
  std::map<std::string, std::string> as_of;
  for (const auto& [name, time] : stats.feed_as_of()) as_of[name] = FormatMoment(time);
  const std::map<std::string, uint64_t> labels(stats.label_counts().begin(),
                                               stats.label_counts().end());
  const char* kind = stats.kind() == v1::GRAPH_KIND_FOLLOWS ? "follows" : "friends";
  if (json) {
    // Not PrintJson, since Protobuf writes 64-bit counts as strings.
    const nlohmann::ordered_json report = {
        {"kind", kind},
        {"node_count", stats.node_count()},
        {"edge_count", stats.edge_count()},
        {"block_count", stats.block_count()},
        {"dismissal_count", stats.dismissal_count()},
        {"pending_count", stats.pending_count()},
        {"snooze_count", stats.snooze_count()},
        {"group_count", stats.group_count()},
        {"membership_count", stats.membership_count()},
        {"latest_edge_time", stats.has_latest_edge_time()
                                 ? nlohmann::ordered_json(FormatMoment(stats.latest_edge_time()))
                                 : nullptr},
        {"model_outdated", stats.model_outdated()},
        {"label_counts", labels},
        {"policy", nlohmann::ordered_json::parse(ToJson(stats.policy()))},
        {"revision", stats.revision()},
        {"feed_positions", feeds},
        {"feed_as_of", as_of},
    };
    fmt::print("{}\n", report.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true));
    return absl::OkStatus();
  }
  Table table = {
      {"kind", kind},
      {"nodes", fmt::to_string(stats.node_count())},
      {"edges", fmt::to_string(stats.edge_count())},
      {"blocks", fmt::to_string(stats.block_count())},
      {"dismissals", fmt::to_string(stats.dismissal_count())},
      {"pending", fmt::to_string(stats.pending_count())},
      {"snoozes", fmt::to_string(stats.snooze_count())},
  };
  if (stats.group_count() > 0) {
    table.push_back({"groups", fmt::to_string(stats.group_count())});
    table.push_back({"memberships", fmt::to_string(stats.membership_count())});
  }
  if (stats.has_latest_edge_time()) {
    table.push_back({"latest edge", FormatMoment(stats.latest_edge_time())});
  }
  if (stats.model_outdated()) {
    table.push_back({"model", fmt::format("outdated, so {} stands in until you run `mutuals tune`",
                                          Printable(stats.model()))});
  }
  for (const auto& [key, count] : labels) {
    table.push_back({"label " + Printable(key), Counted(count, "node")});
  }
  for (const auto& row : PolicyRows(stats.policy())) table.push_back(row);
  table.push_back({"revision", Printable(stats.revision())});
  for (const auto& [name, position] : feeds) {
    const std::string when = as_of.contains(name) ? ", as of " + as_of.at(name) : "";
    table.push_back({"feed " + Printable(name), Printable(position) + when});
  }
  PrintTable(table);
  return absl::OkStatus();
}

}  // namespace mutuals::cli
