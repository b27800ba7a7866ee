#include "server/commands/client.h"
#include "server/commands/commands.h"
#include "server/commands/pages.h"
#include "server/commands/read_flags.h"

namespace mutuals::commands {

absl::Status Mutuals(CommandLine& line) {
  v1::ListMutualsRequest request;
  PageFlags flags;
  line.Id("A", *request.mutable_source(), "The viewer");
  line.Id("B", *request.mutable_target(), "The other node");
  BindMinRevision(line, *request.mutable_min_revision());
  flags.Bind(line);
  line.Footer("The most telling come first: those with the fewest neighbours.");
  ASSIGN_OR_RETURN(const Client client, Client::ParseAndConnect(line));
  return PrintPages(client, &Client::Stub::ListMutuals, request, &v1::ListMutualsResponse::mutuals,
                    flags);
}

}  // namespace mutuals::commands
