#include <utility>
#include <vector>

#include "server/api/rpcs.h"
#include "server/api/validate.h"
#include "server/base/wall_clock.h"

namespace mutuals::api {

absl::Status Export(Stream& stream) {
  v1::ExportRequest request;
  RETURN_IF_ERROR(stream.ReceiveRequest(request));
  ASSIGN_OR_RETURN(const graph::Relation relation, ToRelation(request.relation()));
  MinRevision min_revision;
  RETURN_IF_ERROR(min_revision.RaiseTo(request.min_revision()));
  ASSIGN_OR_RETURN(const engine::StatePtr state, stream.Pin(min_revision));
  const graph::View& view = *state->view;
  const bool symmetric = graph::IsSymmetric(view.kind(), relation);

  v1::ExportResponse reply;
  reply.set_revision(state->revision);
  // Pairs are gathered before their ids are read, so that those cache misses overlap.
  std::vector<std::pair<graph::Node, graph::Node>> pairs;
  const auto send = [&] {
    reply.clear_pairs();
    reply.clear_until();
    for (const auto& [from, to] : pairs) {
      std::string_view source = view.Id(from);
      std::string_view target = view.Id(to);
      if (symmetric && target < source) std::swap(source, target);
      v1::Edge& pair = *reply.add_pairs();
      pair.mutable_source()->assign(source);
      pair.mutable_target()->assign(target);
      if (relation == graph::Relation::kSnooze) {
        *reply.add_until() = ToTimestamp(view.snooze_times().Until({from, to}));
      }
    }
    pairs.clear();
    return stream.Send(reply);
  };

  absl::Status status;
  for (graph::Node from = 0; from < view.node_limit() && status.ok(); ++from) {
    view.Links(from, relation, graph::Direction::kOutgoing).ForEach([&](graph::Node to) {
      if ((symmetric && to < from) || !status.ok()) return;
      if (pairs.size() == kItemsPerMessage) status = send();
      view.PrefetchId(to);
      pairs.emplace_back(from, to);
    });
  }
  return status.ok() ? send() : status;
}

}  // namespace mutuals::api
