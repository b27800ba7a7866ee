#include "server/cli/client.h"
#include "server/cli/commands/commands.h"
#include "server/cli/file_flags.h"
#include "server/cli/listing.h"

namespace mutuals::cli {
namespace {

v1::ExportRequest RequestFor(edgelist::Relation relation) {
  v1::ExportRequest request;
  if (relation == edgelist::Relation::kBlock) request.set_relation(v1::RELATION_BLOCK);
  if (relation == edgelist::Relation::kDismissal) request.set_relation(v1::RELATION_DISMISSAL);
  return request;
}

}  // namespace

absl::Status Export(CommandLine& line) {
  std::optional<std::string> path;
  RelationFlags relation_flags;
  ListingFlags listing_flags;
  line.Positional("FILE", path, "Where to write, if not to standard output");
  relation_flags.Bind(line);
  listing_flags.BindFormat(line);
  line.Footer(
      "Lists one revision, in a form that `mutuals import` reads back exactly. FILE appears only\n"
      "once it is whole. In CSV, an id that a spreadsheet would run as a formula gets a leading\n"
      "apostrophe; JSON Lines is verbatim.");
  ASSIGN_OR_RETURN(const Client client, Client::ParseAndConnect(line));
  ASSIGN_OR_RETURN(const edgelist::Relation relation, relation_flags.ToRelation());
  listing_flags.path = path.value_or("");
  ASSIGN_OR_RETURN(Listing listing, Listing::Open(listing_flags));

  Progress progress("Exported", "pair");
  uint64_t pairs = 0;
  std::string text;
  edgelist::AppendHeader(listing.format(), relation, text);
  const auto write_part = [&](const v1::ExportResponse& part) {
    for (const v1::Edge& pair : part.pairs()) {
      edgelist::AppendPair(listing.format(), relation, pair.source(), pair.target(), text);
    }
    RETURN_IF_ERROR(listing.Append(text, progress));
    text.clear();
    progress.Update(pairs += part.pairs_size());
    return absl::OkStatus();
  };
  return listing.Finish(client.Read(&Client::Stub::Export, RequestFor(relation), write_part));
}

}  // namespace mutuals::cli
