#include <fmt/format.h>

#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/output.h"
#include "server/cli/read_flags.h"

namespace mutuals::cli {

absl::Status Score(CommandLine& line) {
  v1::ScorePairsRequest request;
  v1::Edge& pair = *request.add_pairs();
  bool json = false;
  line.Id("A", *pair.mutable_source(), "The viewer");
  line.Id("B", *pair.mutable_target(), "The other node, at any distance");
  BindMinRevision(line, *request.mutable_min_revision());
  line.Switch("--json", json, "Print JSON");
  ASSIGN_OR_RETURN(const client::Client client, ParseAndConnect(line));

  ASSIGN_OR_RETURN(const auto response, client.Call(&client::Stub::ScorePairs, request));
  for (const v1::PairScore& score : response.scores()) {
    if (json) {
      PrintJson(score);
    } else {
      PrintTable({
          {"common neighbors", fmt::to_string(score.common_neighbors())},
          {"jaccard", FormatScore(score.jaccard())},
          {"resource allocation", FormatScore(score.resource_allocation())},
          {"adamic-adar", FormatScore(score.adamic_adar())},
          {"preferential attachment", FormatScore(score.preferential_attachment())},
          {"total neighbors", fmt::to_string(score.total_neighbors())},
          {"connected", YesOrNo(score.connected())},
      });
    }
  }
  return absl::OkStatus();
}

}  // namespace mutuals::cli
