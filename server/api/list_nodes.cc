#include <algorithm>
#include <vector>

#include "server/api/node_labels.h"
#include "server/api/rpcs.h"
#include "server/api/validate.h"
#include "server/base/limits.h"

namespace mutuals::api {
namespace {

// The encoding of short labels can take several times their own bytes.
constexpr size_t kLabelBytesPerMessage = limits::kReplyBytes / 16;

// Returns the bytes of its labels.
size_t FillState(const graph::View& view, graph::Node node, v1::NodeState& state) {
  const graph::Visibility visibility = graph::VisibilityOf(view.In(node));
  state.mutable_node()->assign(view.Id(node));
  state.set_node_known(view.Known(node));
  state.set_suggestible(visibility.suggestible);
  state.set_usable_as_mutual(visibility.usable_as_mutual);
  state.set_withdrawn(visibility.withdrawn);
  if (const graph::Second last = view.timeline()[node].last_active; last != graph::kNever) {
    state.mutable_last_active()->set_seconds(last);
  }
  return FillLabels(view, node, *state.mutable_labels());
}

// Those of the request's ids that are in use, each once.
std::vector<graph::Node> FindListed(const graph::View& view, const v1::ListNodesRequest& request) {
  std::vector<graph::Node> nodes;
  for (const std::string& id : request.nodes()) {
    if (const auto node = view.Find(id)) nodes.push_back(*node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

}  // namespace

absl::Status ListNodes(Stream& stream) {
  v1::ListNodesRequest request;
  RETURN_IF_ERROR(stream.ReceiveRequest(request));
  const bool with_state = request.with_state();
  const bool all = request.nodes().empty();
  if (!all && !with_state) return Invalid("nodes needs with_state");
  RETURN_IF_ERROR(CheckIds("nodes", request.nodes(), limits::kIdsPerList));
  MinRevision min_revision;
  RETURN_IF_ERROR(min_revision.RaiseTo(request.min_revision()));
  ASSIGN_OR_RETURN(const engine::StatePtr state, stream.Pin(min_revision));
  const graph::View& view = *state->view;
  v1::ListNodesResponse reply;
  reply.set_revision(state->revision);
  if (with_state) {
    for (const auto& column : view.labels().columns()) reply.add_label_keys(column->key());
  }
  size_t label_bytes = 0;
  const std::vector<graph::Node> listed = FindListed(view, request);
  const graph::Node count = all ? view.node_limit() : listed.size();
  for (graph::Node i = 0; i < count; ++i) {
    const graph::Node node = all ? i : listed[i];
    if (!(with_state ? view.InUse(node) : view.Known(node))) continue;
    if (reply.nodes_size() + reply.states_size() == kItemsPerMessage ||
        label_bytes >= kLabelBytesPerMessage) {
      RETURN_IF_ERROR(stream.Send(reply));
      reply.clear_nodes();
      reply.clear_states();
      label_bytes = 0;
    }
    if (with_state) {
      label_bytes += FillState(view, node, *reply.add_states());
    } else {
      reply.add_nodes()->assign(view.Id(node));
    }
  }
  return stream.Send(reply);
}

}  // namespace mutuals::api
