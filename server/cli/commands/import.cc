#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/interrupts.h"
#include "server/base/relations.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/drift_report.h"
#include "server/cli/file_flags.h"
#include "server/cli/output.h"
#include "server/cli/progress.h"
#include "server/transfer/replace.h"

namespace mutuals::cli {
namespace {

void PrintSummary(const edgelist::ReadOptions& options, const edgelist::ReadSummary& read,
                  uint64_t added, bool json) {
  const std::string_view noun = InfoOf(options.relation).plural;
  const uint64_t repeats = read.pairs - added;
  if (json) {
    nlohmann::ordered_json summary = {{"relation", edgelist::ShortName(options.relation)},
                                      {"added", added},
                                      {"repeats", repeats},
                                      {"self_loops", read.self_loops},
                                      {"comment_lines", read.comment_lines},
                                      {"filtered_rows", read.filtered_rows},
                                      {"read_as", read.layout}};
    if (read.times) {
      summary["time_column"] = read.times->column;
      summary["undated_rows"] = read.times->undated_rows;
    }
    return fmt::print("{}\n", summary.dump());
  }
  Table table = {{"Read as", read.layout},
                 {fmt::format("Added {}", noun), Grouped(added)},
                 {"Repeats or already present", Grouped(repeats)}};
  if (options.relation != graph::Relation::kMembership)
    table.push_back({"Self-loops skipped", Grouped(read.self_loops)});
  table.push_back({"Comment lines skipped", Grouped(read.comment_lines)});
  if (!options.where.empty())
    table.push_back({"Rows left out by --where", Grouped(read.filtered_rows)});
  if (read.times) {
    table.push_back({"Times from", "column " + Printable(read.times->column)});
    table.push_back({"Rows left undated", Grouped(read.times->undated_rows)});
  }
  PrintTable(table);
}

void PrintNodeSummary(const Contents& contents, const edgelist::ReadOptions& options,
                      const edgelist::ReadSummary& read, uint64_t changed, bool json) {
  if (json) {
    const nlohmann::ordered_json summary = {{"table", contents.name()},
                                            {"changed", changed},
                                            {"unchanged", read.pairs - changed},
                                            {"comment_lines", read.comment_lines},
                                            {"filtered_rows", read.filtered_rows},
                                            {"read_as", read.layout}};
    return fmt::print("{}\n", summary.dump());
  }
  Table table = {{"Read as", read.layout},
                 {fmt::format("Rows that changed {}", contents.name()), Grouped(changed)},
                 {"Rows that changed nothing", Grouped(read.pairs - changed)},
                 {"Comment lines skipped", Grouped(read.comment_lines)}};
  if (!options.where.empty())
    table.push_back({"Rows left out by --where", Grouped(read.filtered_rows)});
  PrintTable(table);
}

// Fails if removals were withheld.
absl::Status ReportReplacement(const Contents& contents, const edgelist::ReadSummary& read,
                               const reconcile::Drift& drift, bool json) {
  if (json) {
    nlohmann::ordered_json summary = {{contents.table ? "table" : "relation", contents.name()}};
    summary.update(DriftJson(drift));
    summary["read_as"] = read.layout;
    fmt::print("{}\n", summary.dump());
  } else {
    PrintTable({{"Read as", read.layout}});
    PrintTable({DriftHeader(), DriftRow(contents.name(), drift)});
  }
  if (drift.withheld == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(reconcile::DescribeWithheld(
      drift, contents.table ? fmt::format("nodes with {}", contents.name())
                            : std::string(InfoOf(contents.relation).plural)));
}

}  // namespace

absl::Status Import(CommandLine& line) {
  std::string path;
  ContentsFlags contents_flags;
  InputFlags input;
  bool replace = false;
  bool allow_shrink = false;
  bool json = false;
  line.Positional("FILE", path,
                  "CSV, other delimited text, Matrix Market or JSON Lines, gzipped or not; - for "
                  "standard input");
  contents_flags.Bind(line);
  line.Switch("--replace", replace,
              "Make this kind of data equal to the file, by also removing what the file lacks");
  line.Switch("--allow-shrink", allow_shrink,
              "With --replace, remove even over a fifth of it, and over 1,000");
  line.Switch("--json", json, "Print the summary as JSON");
  input.Bind(line);
  line.Footer(
      "The whole file is checked before anything is sent, so a bad one changes nothing. Pairs\n"
      "that are already present stay as they are, so an import is safe to run again.\n"
      "With --labels or --visibility, --columns names the id and then any columns to take.\n\n"
      "Example: mutuals import friends.csv.gz --columns user_id,friend_id --where status=accepted");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  ASSIGN_OR_RETURN(const Contents contents, contents_flags.ToContents());
  ASSIGN_OR_RETURN(const edgelist::ReadOptions options, input.ToOptions(contents));
  if (line.SourceOf("--allow-shrink") == CommandLine::Source::kArguments && !replace) {
    return UsageError("--allow-shrink goes with --replace");
  }
  const std::string noun = contents.table ? "row" : "pair";
  const std::string item = replace ? "change" : noun;

  const transfer::ImportFile file = {path, contents.table, options};
  ASSIGN_OR_RETURN(
      const transfer::PreparedImport prepared,
      replace ? transfer::PrepareReplacement(client, file, allow_shrink,
                                             Progress("Checked", noun).Updater())
              : transfer::PrepareImport(client, file, Progress("Checked", noun).Updater()));
  const edgelist::ReadSummary& read = prepared.summary;
  if (read.pairs == 0)
    fmt::print(stderr, "mutuals import: warning: the input holds no {}s\n", noun);
  if (read.times && !read.times->first_fault.empty()) {
    fmt::print(stderr, "mutuals import: warning: {}. Such rows are left undated\n",
               read.times->first_fault);
  }

  const transfer::ImportResult sent =
      transfer::SendImport(client, prepared, CatchInterrupts(), Progress("Sent", item).Updater());
  if (!sent.status.ok()) {
    return Error(sent.status.code(),
                 "{}. The server had acknowledged {} of {}. It is safe to run the import again.",
                 MessageOf(sent.status), fmt::group_digits(sent.acknowledged),
                 Counted(prepared.items, item));
  }
  if (prepared.drift) return ReportReplacement(contents, read, *prepared.drift, json);
  if (contents.table) {
    PrintNodeSummary(contents, options, read, sent.added, json);
  } else {
    PrintSummary(options, read, sent.added, json);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::cli
