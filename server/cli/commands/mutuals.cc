#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/pages.h"
#include "server/cli/read_flags.h"

namespace mutuals::cli {

absl::Status Mutuals(CommandLine& line) {
  v1::ListMutualsRequest request;
  PageFlags flags;
  line.Id("A", *request.mutable_source(), "The viewer");
  line.Id("B", *request.mutable_target(), "The other node");
  BindMinRevision(line, *request.mutable_min_revision());
  flags.Bind(line);
  line.Footer("The most telling come first: those with the fewest neighbours.");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  return PrintPages(client, &client::Stub::ListMutuals, request, &v1::ListMutualsResponse::mutuals,
                    flags);
}

}  // namespace mutuals::cli
