#include <fmt/format.h>

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "server/base/relations.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"
#include "server/cli/pages.h"
#include "server/cli/read_flags.h"
#include "server/cli/times.h"
#include "server/edgelist/column_names.h"

namespace mutuals::cli {
namespace {

struct Links {
  v1::Relation relation;
  bool incoming;

  bool operator==(const Links&) const = default;
};

// What --list takes: blocks and blocked-by, and likewise for each relation.
std::vector<std::pair<std::string, Links>> NamedLinks() {
  std::vector<std::pair<std::string, Links>> named = {{"friends", {v1::RELATION_EDGE, false}},
                                                      {"following", {v1::RELATION_EDGE, false}},
                                                      {"followers", {v1::RELATION_EDGE, true}},
                                                      {"groups", {v1::RELATION_MEMBERSHIP, false}},
                                                      {"members", {v1::RELATION_MEMBERSHIP, true}}};
  for (const RelationInfo& info : kRelationTable) {
    if (info.relation == graph::Relation::kEdge || info.relation == graph::Relation::kMembership)
      continue;
    named.emplace_back(edgelist::ShortName(info.relation), Links{info.api, false});
    named.emplace_back(fmt::format("{}-by", info.target_column), Links{info.api, true});
  }
  return named;
}

absl::Status Describe(const client::Client& client, const v1::GetNodeRequest& request, bool json) {
  ASSIGN_OR_RETURN(const auto node, client.Call(&client::Stub::GetNode, request));
  if (json) {
    PrintJson(node);
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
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
  if (node.group_count() > 0) add_count("groups", node.group_count());
  if (node.has_first_edge_time())
    table.push_back({"first dated edge", FormatMoment(node.first_edge_time())});
  if (node.has_last_active()) table.push_back({"last active", FormatMoment(node.last_active())});
  add_count("blocks", node.block_count());
  add_count("blocked by", node.blocked_by_count());
  add_count("dismissals", node.dismissal_count());
  add_count("dismissed by", node.dismissed_by_count());
  add_count("pending", node.pending_count());
  add_count("requested by", node.pending_by_count());
  add_count("snoozes", node.snooze_count());
  add_count("snoozed by", node.snoozed_by_count());
  table.push_back({"suggestible", YesOrNo(node.suggestible())});
  table.push_back({"usable as mutual", YesOrNo(node.usable_as_mutual())});
  if (node.withdrawn()) table.push_back({"withdrawn", YesOrNo(true)});
  const std::map<std::string, std::string> labels(node.labels().begin(), node.labels().end());
  for (const auto& [key, value] : labels) {
    table.push_back({"label " + Printable(key), Printable(value)});
  }
  table.push_back({"revision", Printable(node.revision())});
  PrintTable(table);
  return absl::OkStatus();
}

}  // namespace

absl::Status Inspect(CommandLine& line) {
  v1::GetNodeRequest node;
  std::optional<Links> links;
  PageFlags flags;
  line.Id("NODE", *node.mutable_node(), "The node to describe, or the group for --list members");
  const auto named_links = NamedLinks();
  line.Choice("--list", links, {named_links.begin(), named_links.end()},
              "List these ids instead, regardless of privacy settings");
  BindMinRevision(line, *node.mutable_min_revision());
  flags.Bind(line);
  line.Footer("Example: mutuals inspect ana --list blocked-by --limit 0");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));
  if (!links) return Describe(client, node, flags.json);

  v1::ListLinksRequest request;
  request.set_node(node.node());
  request.set_relation(links->relation);
  request.set_incoming(links->incoming);
  request.set_min_revision(node.min_revision());
  return PrintPages(client, &client::Stub::ListLinks, request, &v1::ListLinksResponse::nodes,
                    flags);
}

}  // namespace mutuals::cli
