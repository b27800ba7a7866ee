#include <fmt/format.h>

#include "server/cli/client.h"
#include "server/cli/commands/commands.h"
#include "server/cli/file_flags.h"
#include "server/cli/import_send.h"
#include "server/cli/import_spool.h"
#include "server/cli/output.h"
#include "server/edgelist/writer.h"

namespace mutuals::cli {
namespace {

void PrintSummary(edgelist::Relation relation, const edgelist::ReadSummary& read, uint64_t added,
                  bool json) {
  const std::string_view noun = edgelist::NamesOf(relation).plural;
  const uint64_t repeats = read.pairs - added;
  if (json) {
    std::string layout;
    edgelist::AppendJsonString(read.layout, layout);
    fmt::print(
        R"({{"relation":"{}","added":{},"repeats":{},"self_loops":{},"comment_lines":{},"read_as":{}}}{})",
        noun, added, repeats, read.self_loops, read.comment_lines, layout, '\n');
    return;
  }
  const auto number = [](uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); };
  PrintTable({{"Read as", read.layout},
              {fmt::format("Added {}", noun), number(added)},
              {"Repeats or already present", number(repeats)},
              {"Self-loops skipped", number(read.self_loops)},
              {"Comment lines skipped", number(read.comment_lines)}});
}

}  // namespace

absl::Status Import(CommandLine& line) {
  std::string path;
  RelationFlags relation;
  LayoutFlags layout;
  bool json = false;
  line.Positional("FILE", path,
                  "CSV, other delimited text, Matrix Market or JSON Lines, gzipped or not; - for "
                  "standard input");
  relation.Bind(line);
  line.Switch("--json", json, "Print the summary as JSON");
  layout.Bind(line);
  line.Footer(
      "The whole file is checked before anything is sent, so a bad one changes nothing. Pairs "
      "that\n"
      "are already present stay as they are, so an import is safe to run again.\n\n"
      "Example: mutuals import friends.csv.gz --columns user_id,friend_id");
  ASSIGN_OR_RETURN(const Client client, Client::ParseAndConnect(line));
  ASSIGN_OR_RETURN(edgelist::ReadOptions options, layout.ToOptions());
  ASSIGN_OR_RETURN(options.relation, relation.ToRelation());

  ASSIGN_OR_RETURN(const auto stats, client.Call(&Client::Stub::GetStats, {}));
  options.directed =
      stats.kind() == v1::GRAPH_KIND_FOLLOWS || options.relation != edgelist::Relation::kEdge;
  ASSIGN_OR_RETURN(Spool spool, Spool::Create());
  const absl::StatusOr<edgelist::ReadSummary> read = SpoolRequests(path, options, spool);
  if (!read.ok()) {
    return Error(read.status().code(), "{}: {}. Nothing was imported.",
                 path == "-" ? "standard input" : path, MessageOf(read.status()));
  }
  if (read->pairs == 0) fmt::print(stderr, "mutuals import: warning: the input holds no pairs\n");

  const SendOutcome sent = SendRequests(client, options.relation, spool);
  if (!sent.status.ok()) {
    return Error(sent.status.code(),
                 "{}. The server had acknowledged {} of {}. It is safe to run the import again.",
                 MessageOf(sent.status), fmt::group_digits(sent.acknowledged),
                 Counted(read->pairs, "pair"));
  }
  PrintSummary(options.relation, *read, sent.added, json);
  return absl::OkStatus();
}

}  // namespace mutuals::cli
