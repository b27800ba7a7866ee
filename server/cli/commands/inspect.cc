#include <fmt/format.h>

#include <optional>

#include "server/cli/client.h"
#include "server/cli/commands/commands.h"
#include "server/cli/output.h"
#include "server/cli/pages.h"
#include "server/cli/read_flags.h"

namespace mutuals::cli {
namespace {

struct Links {
  v1::Relation relation;
  bool incoming;

  bool operator==(const Links&) const = default;
};

absl::Status Describe(const Client& client, const v1::GetNodeRequest& request, bool json) {
  ASSIGN_OR_RETURN(const auto node, client.Call(&Client::Stub::GetNode, request));
  if (json) {
    PrintJson(node);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto stats, client.Call(&Client::Stub::GetStats, {}));
  Table table = {{"known", YesOrNo(node.node_known())}};
  const auto add_count = [&table](const char* name, uint32_t count) {
    table.push_back({name, fmt::to_string(count)});
  };
  if (stats.kind() == v1::GRAPH_KIND_FOLLOWS) {
    add_count("following", node.following_count());
    add_count("followers", node.follower_count());
    add_count("degree", node.degree());
  } else {
    add_count("friends", node.degree());
  }
  add_count("blocks", node.block_count());
  add_count("blocked by", node.blocked_by_count());
  add_count("dismissals", node.dismissal_count());
  add_count("dismissed by", node.dismissed_by_count());
  table.push_back({"suggestible", YesOrNo(node.suggestible())});
  table.push_back({"usable as mutual", YesOrNo(node.usable_as_mutual())});
  table.push_back({"revision", Printable(node.revision())});
  PrintTable(table);
  return absl::OkStatus();
}

}  // namespace

absl::Status Inspect(CommandLine& line) {
  v1::GetNodeRequest node;
  std::optional<Links> links;
  PageFlags flags;
  line.Id("NODE", *node.mutable_node(), "The node to describe");
  line.Choice("--list", links,
              {
                  {"friends", Links{v1::RELATION_EDGE, false}},
                  {"following", Links{v1::RELATION_EDGE, false}},
                  {"followers", Links{v1::RELATION_EDGE, true}},
                  {"blocks", Links{v1::RELATION_BLOCK, false}},
                  {"blocked-by", Links{v1::RELATION_BLOCK, true}},
                  {"dismissals", Links{v1::RELATION_DISMISSAL, false}},
                  {"dismissed-by", Links{v1::RELATION_DISMISSAL, true}},
              },
              "List these ids instead, regardless of privacy settings");
  BindMinRevision(line, *node.mutable_min_revision());
  flags.Bind(line);
  line.Footer("Example: mutuals inspect ana --list blocked-by --limit 0");
  ASSIGN_OR_RETURN(const Client client, Client::ParseAndConnect(line));
  if (!links) return Describe(client, node, flags.json);

  v1::ListLinksRequest request;
  request.set_node(node.node());
  request.set_relation(links->relation);
  request.set_incoming(links->incoming);
  request.set_min_revision(node.min_revision());
  return PrintPages(client, &Client::Stub::ListLinks, request, &v1::ListLinksResponse::nodes,
                    flags);
}

}  // namespace mutuals::cli
