#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <cstdlib>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/drift_report.h"
#include "server/cli/logging.h"
#include "server/cli/progress.h"
#include "server/metrics/process.h"
#include "server/sync/follow.h"
#include "server/sync/once.h"
#include "server/sync/setup.h"
#include "server/transport/http/metrics_server.h"

namespace mutuals::cli {
namespace {

struct SyncFlags {
  void Bind(CommandLine& line);
  absl::Status Check() const;

  std::string path;
  bool once = false;
  bool dry_run = false;
  bool allow_shrink = false;
  bool print_setup = false;
  bool print_teardown = false;
  bool json = false;
  std::string metrics_address;
  LogFormat log_format = LogFormat::kText;
};

void SyncFlags::Bind(CommandLine& line) {
  line.Positional("CONFIG", path, "A TOML file that names the database and its tables");
  line.Switch("--once", once, "Reconcile once and exit, which needs only SELECT");
  line.Switch("--dry-run", dry_run, "Report the differences, send nothing, and exit");
  line.Switch("--allow-shrink", allow_shrink,
              "Let one reconcile remove even over a fifth of a kind, and over 1,000");
  line.Switch("--print-setup", print_setup, "Print the SQL that prepares the database");
  line.Switch("--print-teardown", print_teardown, "Print the SQL that undoes that");
  line.Switch("--json", json, "Print the summary of each reconcile as a line of JSON");
  line.Text("--metrics-listen", "HOST:PORT", metrics_address,
            "Where to serve /metrics while following; nowhere by default");
  BindLogFormat(line, log_format);
  line.Footer(
      "With no flag it follows the database until it is stopped. It never writes to a table.\n\n"
      "Example: mutuals sync app.toml --print-setup | psql app && mutuals sync app.toml");
}

absl::Status SyncFlags::Check() const {
  if ((once || dry_run) + print_setup + print_teardown <= 1) return absl::OkStatus();
  return UsageError("--print-setup and --print-teardown go alone, and without --once");
}

void PrintSummary(const sync::Summary& summary, const SyncFlags& flags) {
  if (flags.json) {
    nlohmann::ordered_json report = {{"dry_run", flags.dry_run},
                                     {"policy_changed", summary.policy_differed},
                                     {"skipped_rows", summary.skipped_rows}};
    for (const auto& [kind, drift] : summary.drift) {
      report[std::string(InfoOf(kind).name)] = DriftJson(drift);
    }
    fmt::print("{}\n", report.dump());
  } else {
    Table table = {DriftHeader()};
    for (const auto& [kind, drift] : summary.drift) {
      table.push_back(DriftRow(InfoOf(kind).name, drift));
    }
    PrintTable(table);
    if (summary.policy_differed) fmt::print("The server's policy differed from the config's.\n");
    if (summary.skipped_rows > 0) fmt::print("Skipped {}.\n", Counted(summary.skipped_rows, "row"));
    if (flags.dry_run) fmt::print("This was a dry run, so nothing was sent.\n");
  }
  std::fflush(stdout);
}

absl::Status Follow(const SyncFlags& flags, const sync::Config& config,
                    const client::Client& client, const sync::Observer& observer) {
  metrics::Registry registry;
  metrics::AddProcessSeries(registry);
  sync::SyncMetrics metrics(config, registry);
  std::unique_ptr<transport::HttpServer> server;
  if (!flags.metrics_address.empty()) {
    ASSIGN_OR_RETURN(server, transport::StartMetricsServer(registry, flags.metrics_address));
    spdlog::info("serving metrics on {}", server->address());
  }
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { std::_Exit(0); });
  return sync::Follow(config, client, flags.allow_shrink, metrics, observer);
}

absl::Status Run(const SyncFlags& flags, const client::Client& client) {
  ASSIGN_OR_RETURN(const sync::Config config, sync::ReadConfig(flags.path));
  if (flags.print_setup || flags.print_teardown) {
    ASSIGN_OR_RETURN(const std::string script,
                     flags.print_setup ? sync::SetupScript(config) : sync::TeardownScript(config));
    fmt::print("{}", script);
    return absl::OkStatus();
  }
  Progress reading("Read", "row");
  const auto show_progress = [&](uint64_t rows, uint64_t changes) {
    reading.Update(rows, std::nullopt, " and sent " + Counted(changes, "change"));
  };
  const auto show_summary = [&](const sync::Summary& summary) {
    reading.Erase();
    PrintSummary(summary, flags);
  };
  const sync::Observer observer = {show_progress, show_summary};
  if (!flags.once && !flags.dry_run) return Follow(flags, config, client, observer);
  return sync::ReconcileOnce(config, client, {flags.dry_run, flags.allow_shrink}, observer);
}

}  // namespace

absl::Status Sync(CommandLine& line) {
  SyncFlags flags;
  flags.Bind(line);
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  RETURN_IF_ERROR(flags.Check());
  StartLogging(flags.log_format);
  absl::Status status = Run(flags, client);
  if (status.message().empty()) return status;

  // The preflight gives a line for each problem.
  const std::vector<std::string> lines = absl::StrSplit(status.message(), '\n');
  for (const std::string& each : std::span(lines).first(lines.size() - 1)) {
    line.Finish({status.code(), each});
  }
  return {status.code(), lines.back()};
}

}  // namespace mutuals::cli
