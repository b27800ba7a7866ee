// ImportEdges, ListNodes, Export and Backup.
#include <utility>
#include <vector>

#include "server/engine/backup.h"
#include "server/rpc/handlers/handlers.h"

namespace mutuals::rpc {
namespace {

// With the longest ids, a message of pairs is then half of what clients accept.
constexpr int kItemsPerMessage = 4096;

engine::StateOr ReceiveAndPin(Stream& stream, google::protobuf::Message& request) {
  ASSIGN_OR_RETURN(const bool received, stream.Receive(request));
  if (!received) return Invalid("the call has no request");
  return stream.Pin();
}

// False at the end of the stream.
absl::StatusOr<bool> ImportNext(Stream& stream, v1::ImportEdgesRequest& request,
                                engine::Receipt& receipt) {
  ASSIGN_OR_RETURN(const bool received, stream.Receive(request));
  if (!received) return false;
  ASSIGN_OR_RETURN(engine::Write write, ToWrite(request));
  ASSIGN_OR_RETURN(receipt, stream.Commit(std::move(write)));
  return true;
}

}  // namespace

absl::Status ImportEdges(Stream& stream) {
  // An empty write gives an empty stream its revision, and fails early if writes cannot be taken.
  ASSIGN_OR_RETURN(engine::Receipt receipt, stream.Commit({}));
  v1::ImportEdgesRequest request;
  v1::ImportEdgesResponse reply;
  for (uint64_t applied = 0;; ++applied) {
    const absl::StatusOr<bool> more = ImportNext(stream, request, receipt);
    if (!more.ok()) {
      return Annotate(fmt::format("message {0} (the {0} before it were applied)", applied),
                      more.status());
    }
    if (!*more) break;
    reply.set_changed_count(reply.changed_count() + receipt.changed_count);
  }
  reply.set_revision(receipt.revision);
  return stream.Send(reply);
}

absl::Status ListNodes(Stream& stream) {
  v1::ListNodesRequest request;
  ASSIGN_OR_RETURN(const auto state, ReceiveAndPin(stream, request));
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

absl::Status Export(Stream& stream) {
  v1::ExportRequest request;
  ASSIGN_OR_RETURN(const auto state, ReceiveAndPin(stream, request));
  ASSIGN_OR_RETURN(const graph::Relation relation, ToRelation(request.relation()));
  const graph::View& view = *state->view;
  const bool symmetric = graph::IsSymmetric(view.kind(), relation);

  v1::ExportResponse reply;
  reply.set_revision(state->revision);
  // Pairs are gathered before their ids are read, so that those cache misses overlap.
  std::vector<std::pair<graph::Node, graph::Node>> pairs;
  const auto send = [&] {
    reply.clear_pairs();
    for (const auto& [from, to] : pairs) {
      std::string_view source = view.Id(from);
      std::string_view target = view.Id(to);
      if (symmetric && target < source) std::swap(source, target);
      v1::Edge& pair = *reply.add_pairs();
      pair.mutable_source()->assign(source);
      pair.mutable_target()->assign(target);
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

absl::Status Backup(Stream& stream) {
  constexpr size_t kBytesPerMessage = 1 << 20;
  v1::BackupRequest request;
  ASSIGN_OR_RETURN(const auto state, ReceiveAndPin(stream, request));
  v1::BackupResponse reply;
  reply.set_revision(state->revision);
  return engine::WriteBackup(*state, [&](std::string_view bytes) {
    for (size_t start = 0; start < bytes.size(); start += kBytesPerMessage) {
      reply.mutable_data()->assign(bytes.substr(start, kBytesPerMessage));
      RETURN_IF_ERROR(stream.Send(reply));
    }
    return absl::OkStatus();
  });
}

}  // namespace mutuals::rpc
