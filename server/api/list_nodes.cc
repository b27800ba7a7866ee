#include "server/api/rpcs.h"

namespace mutuals::api {

absl::Status ListNodes(Stream& stream) {
  v1::ListNodesRequest request;
  RETURN_IF_ERROR(stream.ReceiveRequest(request));
  ASSIGN_OR_RETURN(const engine::StatePtr state, stream.Pin());
  const graph::View& view = *state->view;
  v1::ListNodesResponse reply;
  reply.set_revision(state->revision);
  for (graph::Node node = 0; node < view.node_limit(); ++node) {
    if (!view.Known(node)) continue;
    if (reply.nodes_size() == kItemsPerMessage) {
      RETURN_IF_ERROR(stream.Send(reply));
      reply.clear_nodes();
    }
    reply.add_nodes()->assign(view.Id(node));
  }
  return stream.Send(reply);
}

}  // namespace mutuals::api
