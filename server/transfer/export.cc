#include "server/transfer/export.h"

#include <google/protobuf/util/time_util.h>

#include <vector>

#include "server/base/relations.h"

namespace mutuals::transfer {
namespace {

std::vector<std::string_view> LabelsOf(const v1::NodeState& state, const edgelist::Names& keys) {
  std::vector<std::string_view> values(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto found = state.labels().find(keys[i]);
    if (found != state.labels().end()) values[i] = found->second;
  }
  return values;
}

std::vector<std::string_view> VisibilityOf(const v1::NodeState& state) {
  return {state.suggestible() ? "true" : "false", state.usable_as_mutual() ? "true" : "false"};
}

}  // namespace

absl::Status Export(const client::Client& client, graph::Relation relation, edgelist::Format format,
                    LineSink output, ProgressFn progress) {
  v1::ExportRequest request;
  request.set_relation(InfoOf(relation).api);
  uint64_t pairs = 0;
  std::string text;
  edgelist::AppendHeader(format, relation, text);
  return client.Read(&client::Stub::Export, request, [&](const v1::ExportResponse& part) {
    for (int i = 0; i < part.pairs_size(); ++i) {
      const v1::Edge& pair = part.pairs(i);
      const std::string until =
          i < part.until_size() ? google::protobuf::util::TimeUtil::ToString(part.until(i)) : "";
      edgelist::AppendPair(format, relation, pair.source(), pair.target(), text, until);
    }
    RETURN_IF_ERROR(output(text));
    text.clear();
    pairs += part.pairs_size();
    progress(pairs, std::nullopt);
    return absl::OkStatus();
  });
}

absl::Status ExportNodes(const client::Client& client, edgelist::NodeTable table,
                         edgelist::Format format, LineSink output, ProgressFn progress) {
  v1::ListNodesRequest request;
  request.set_with_state(true);
  const bool is_visibility = table == edgelist::NodeTable::kVisibility;
  std::optional<edgelist::Names> keys;
  uint64_t nodes = 0;
  std::string text;
  const auto write = [&](const v1::ListNodesResponse& part) {
    if (!keys) {
      keys = is_visibility ? edgelist::Names{std::string(edgelist::kSuggestibleColumn),
                                             std::string(edgelist::kUsableAsMutualColumn)}
                           : edgelist::Names(part.label_keys().begin(), part.label_keys().end());
      edgelist::AppendNodeHeader(format, *keys, text);
    }
    if (keys->empty() || part.states().empty()) return absl::OkStatus();
    for (const v1::NodeState& state : part.states()) {
      edgelist::AppendNode(format, *keys, state.node(),
                           is_visibility ? VisibilityOf(state) : LabelsOf(state, *keys),
                           is_visibility, text);
    }
    RETURN_IF_ERROR(output(text));
    text.clear();
    nodes += part.states_size();
    progress(nodes, std::nullopt);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(client.Read(&client::Stub::ListNodes, request, write));
  return output(text);  // The header, if there was no row.
}

}  // namespace mutuals::transfer
