#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <map>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"

namespace mutuals::cli {

absl::Status Stats(CommandLine& line) {
  bool json = false;
  line.Switch("--json", json, "Print JSON");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));

  const std::map<std::string, std::string> feeds(stats.feed_positions().begin(),
                                                 stats.feed_positions().end());
  const char* kind = stats.kind() == v1::GRAPH_KIND_FOLLOWS ? "follows" : "friends";
  if (json) {
    // Not PrintJson, since Protobuf writes 64-bit counts as strings.
    const nlohmann::ordered_json report = {
        {"kind", kind},
        {"node_count", stats.node_count()},
        {"edge_count", stats.edge_count()},
        {"block_count", stats.block_count()},
        {"dismissal_count", stats.dismissal_count()},
        {"revision", stats.revision()},
        {"feed_positions", feeds},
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
      {"revision", Printable(stats.revision())},
  };
  for (const auto& [name, position] : feeds) {
    table.push_back({"feed " + Printable(name), Printable(position)});
  }
  PrintTable(table);
  return absl::OkStatus();
}

}  // namespace mutuals::cli
