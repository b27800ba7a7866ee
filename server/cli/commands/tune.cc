#include <fmt/format.h>

#include <limits>

#include "server/base/scorers.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/evaluate_report.h"
#include "server/cli/output.h"
#include "server/cli/progress.h"

namespace mutuals::cli {
namespace {

std::string NameOf(v1::Scorer scorer) {
  if (scorer == v1::SCORER_UNSPECIFIED || !v1::Scorer_IsValid(scorer)) return "unknown";
  return FlagNameOf(FromApi(scorer));
}

void PrintReport(const v1::TuneReport& report) {
  double highest = 0;
  double formula = 0;
  for (const auto& result : report.results()) {
    highest = std::max(highest, result.recall_at_10());
    if (result.scorer() == report.best_formula()) formula = result.recall_at_10();
  }
  Table table = {{"SCORER", "RECALL@10"}};
  for (const auto& kind : report.viewer_kinds()) {
    const auto last = kind.has_max_degree() ? std::optional(kind.max_degree()) : std::nullopt;
    table.front().push_back(fmt::format("{} EDGES", RangeName(kind.min_degree(), last)));
  }
  for (const auto& result : report.results()) {
    table.push_back({NameOf(result.scorer()), WithBar(result.recall_at_10(), highest)});
    for (const double recall : result.recall_by_kind())
      table.back().push_back(fmt::format("{:.3f}", recall));
  }
  PrintTable(table);
  fmt::print(
      "\nOn {} of {}, ",
      report.split() == v1::TuneReport::SPLIT_TIME ? "the latest edges" : "randomly hidden edges",
      Counted(report.viewer_count(), "viewer"));
  if (report.chosen() == v1::SCORER_LEARNED) {
    fmt::print("the model found {} {}.\n", GainOver(highest, formula),
               NameOf(report.best_formula()));
  } else {
    fmt::print("the model did not clearly beat {}, which takes its place.\n",
               NameOf(report.chosen()));
  }
  if (report.revision().empty()) {
    fmt::print("This was a dry run, so nothing is installed.\n");
  } else {
    fmt::print("Installed {} at revision {}. Use it with --scorer learned.\n",
               Printable(report.model()), Printable(report.revision()));
  }
}

}  // namespace

absl::Status Tune(CommandLine& line) {
  bool dry_run = false;
  uint32_t seed = 1;
  bool json = false;
  line.Switch("--dry-run", dry_run, "Report without installing the model");
  line.Number("--seed", seed, 0, std::numeric_limits<uint32_t>::max(),
              "Picks the edges that are hidden");
  line.Switch("--json", json, "Print JSON");
  line.Footer(
      "The server fits the model to a copy of its graph, and goes on serving meanwhile. If the\n"
      "model does not beat the best formula, the learned scorer ranks by that formula.");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));

  v1::TuneRequest request;
  request.set_dry_run(dry_run);
  request.set_seed(seed);
  v1::TuneReport report;
  Progress progress("Tuning: ranked", "page");
  RETURN_IF_ERROR(client.Read(&client::Stub::Tune, request, [&](const v1::TuneResponse& reply) {
    progress.Update(reply.query_count());
    report = reply.report();
    return absl::OkStatus();
  }));
  progress.Erase();
  if (json) {
    PrintJson(report);
  } else {
    PrintReport(report);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::cli
