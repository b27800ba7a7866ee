#include "server/transfer/export.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/file_flags.h"
#include "server/cli/list_output.h"

namespace mutuals::cli {

absl::Status Export(CommandLine& line) {
  std::optional<std::string> path;
  ContentsFlags contents_flags;
  ListFlags list_flags;
  line.Positional("FILE", path, "Where to write, if not to standard output");
  contents_flags.Bind(line);
  list_flags.BindFormat(line);
  line.Footer(
      "Lists one revision, in a form that `mutuals import` reads back exactly. FILE appears only\n"
      "once it is whole. In CSV, an id that a spreadsheet would run as a formula gets a leading\n"
      "apostrophe; JSON Lines is verbatim.");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  ASSIGN_OR_RETURN(const Contents contents, contents_flags.ToContents());
  list_flags.path = path.value_or("");

  Progress progress("Exported", contents.table ? "node" : "pair");
  ASSIGN_OR_RETURN(ListOutput output, ListOutput::Open(list_flags, progress));
  const auto append = [&](std::string_view lines) { return output.Append(lines); };
  return output.Finish(contents.table
                           ? transfer::ExportNodes(client, *contents.table, output.format(), append,
                                                   progress.Updater())
                           : transfer::Export(client, contents.relation, output.format(), append,
                                              progress.Updater()));
}

}  // namespace mutuals::cli
