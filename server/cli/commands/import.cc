#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "server/base/interrupts.h"
#include "server/base/relations.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/file_flags.h"
#include "server/cli/output.h"
#include "server/cli/progress.h"
#include "server/transfer/import.h"

namespace mutuals::cli {
namespace {

std::string Grouped(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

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

}  // namespace

absl::Status Import(CommandLine& line) {
  std::string path;
  ContentsFlags contents_flags;
  InputFlags input;
  bool json = false;
  line.Positional("FILE", path,
                  "CSV, other delimited text, Matrix Market or JSON Lines, gzipped or not; - for "
                  "standard input");
  contents_flags.Bind(line);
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
  const std::string noun = contents.table ? "row" : "pair";

  ASSIGN_OR_RETURN(transfer::PreparedImport prepared,
                   transfer::PrepareImport(client, path, contents.table, options,
                                           Progress("Checked", noun).Updater()));
  const edgelist::ReadSummary& read = prepared.summary;
  if (read.pairs == 0)
    fmt::print(stderr, "mutuals import: warning: the input holds no {}s\n", noun);
  if (read.times && !read.times->first_fault.empty()) {
    fmt::print(stderr, "mutuals import: warning: {}. Such rows are left undated\n",
               read.times->first_fault);
  }

  const transfer::ImportResult sent =
      transfer::SendImport(client, prepared, CatchInterrupts(), Progress("Sent", noun).Updater());
  if (!sent.status.ok()) {
    return Error(sent.status.code(),
                 "{}. The server had acknowledged {} of {}. It is safe to run the import again.",
                 MessageOf(sent.status), fmt::group_digits(sent.acknowledged),
                 Counted(read.pairs, noun));
  }
  if (contents.table) {
    PrintNodeSummary(contents, options, read, sent.added, json);
  } else {
    PrintSummary(options, read, sent.added, json);
  }
  return absl::OkStatus();
}

}  // namespace mutuals::cli
