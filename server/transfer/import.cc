#include "server/transfer/import.h"

#include <grpcpp/generic/generic_stub.h>

#include <utility>

#include "server/base/input_file.h"
#include "server/base/limits.h"
#include "server/client/call_window.h"
#include "server/client/retry.h"
#include "server/transfer/node_changes.h"
#include "server/transfer/request_encoder.h"

namespace mutuals::transfer {
namespace {

// Enough for the server to commit several writes with one sync, and to parse some while it applies
// others.
constexpr size_t kCallsInFlight = 24;
// Far below the limits on a request's bytes and on its values, even with 32 short labels a row.
constexpr size_t kAimedBytesPerWrite = 1 << 20;

absl::StatusOr<edgelist::ReadSummary> QueueRequests(const std::string& path,
                                                    const edgelist::ReadOptions& options,
                                                    DiskQueue& requests, ProgressFn progress) {
  ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  RequestEncoder encoder(options.relation);
  const auto queue_request = [&] {
    RETURN_IF_ERROR(requests.Append(encoder.bytes(), encoder.pairs()));
    encoder.Clear();
    progress(requests.total_items(), file.FractionRead());
    return absl::OkStatus();
  };
  const auto encode = [&](const edgelist::Pair& pair) {
    encoder.Add(pair);
    return encoder.pairs() == limits::kChangesPerWrite ? queue_request() : absl::OkStatus();
  };
  ASSIGN_OR_RETURN(auto summary, edgelist::ReadPairs(file.stream(), options, encode));
  if (encoder.pairs() > 0) RETURN_IF_ERROR(queue_request());
  RETURN_IF_ERROR(requests.Rewind());
  return summary;
}

absl::StatusOr<edgelist::ReadSummary> QueueNodeRequests(const std::string& path,
                                                        edgelist::NodeTable table,
                                                        const edgelist::ReadOptions& options,
                                                        const v1::GetStatsResponse& stats,
                                                        DiskQueue& requests, ProgressFn progress) {
  ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  NodeChanges changes(table, options, stats);
  v1::WriteRequest request;
  size_t bytes = 0;
  const auto queue_request = [&] {
    RETURN_IF_ERROR(requests.Append(request.SerializeAsString(), request.changes_size()));
    request.Clear();
    bytes = 0;
    progress(requests.total_items(), file.FractionRead());
    return absl::OkStatus();
  };
  const auto encode = [&](const edgelist::NodeRow& row) {
    v1::Change& change = *request.add_changes();
    RETURN_IF_ERROR(changes.Fill(row, change));
    bytes += change.ByteSizeLong();
    const bool is_full =
        request.changes_size() == limits::kChangesPerWrite || bytes > kAimedBytesPerWrite;
    return is_full ? queue_request() : absl::OkStatus();
  };
  ASSIGN_OR_RETURN(auto summary, edgelist::ReadNodes(file.stream(), table, options, encode));
  if (request.changes_size() > 0) RETURN_IF_ERROR(queue_request());
  RETURN_IF_ERROR(requests.Rewind());
  return summary;
}

// Calls `method` with a request that is already encoded, and returns how many pairs were new.
template <typename Response>
absl::StatusOr<uint32_t> CallEncoded(const client::Client& client, std::string_view method,
                                     const std::string& request) {
  const grpc::Slice slice(request);
  grpc::CompletionQueue queue;
  const auto context = client.NewCall();
  const std::string path = fmt::format("/{}/{}", v1::MutualsService::service_full_name(), method);
  const auto call = grpc::GenericStub(client.channel())
                        .PrepareUnaryCall(context.get(), path, grpc::ByteBuffer(&slice, 1), &queue);
  grpc::ByteBuffer reply;
  grpc::Status status;
  call->StartCall();
  call->Finish(&reply, &status, nullptr);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  RETURN_IF_ERROR(client.Explain(status));
  Response response;
  RETURN_IF_ERROR(
      client.Explain(grpc::SerializationTraits<Response>::Deserialize(&reply, &response)));
  return response.changed_count();
}

ImportResult Send(const client::Client& client, std::optional<graph::Relation> relation,
                  const DiskQueue::Record& request) {
  const absl::StatusOr<uint32_t> added = client::RetryOverload([&] {
    return relation == graph::Relation::kEdge
               ? CallEncoded<v1::AddEdgesResponse>(client, "AddEdges", request.bytes)
               : CallEncoded<v1::WriteResponse>(client, "Write", request.bytes);
  });
  if (!added.ok()) return {added.status()};
  return {absl::OkStatus(), request.items, *added};
}

}  // namespace

absl::StatusOr<PreparedImport> PrepareImport(const client::Client& client, const std::string& path,
                                             std::optional<edgelist::NodeTable> table,
                                             edgelist::ReadOptions options, ProgressFn progress) {
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  const bool follows = stats.kind() == v1::GRAPH_KIND_FOLLOWS;
  options.directed = !graph::IsSymmetric(follows ? graph::Kind::kFollows : graph::Kind::kFriends,
                                         options.relation);
  ASSIGN_OR_RETURN(DiskQueue requests, DiskQueue::Create());
  absl::StatusOr<edgelist::ReadSummary> summary =
      table ? QueueNodeRequests(path, *table, options, stats, requests, progress)
            : QueueRequests(path, options, requests, progress);
  if (!summary.ok()) {
    return Error(summary.status().code(), "{}: {}. Nothing was imported.", InputFile::NameOf(path),
                 MessageOf(summary.status()));
  }
  return PreparedImport{table ? std::nullopt : std::optional(options.relation), *std::move(summary),
                        std::move(requests)};
}

ImportResult SendImport(const client::Client& client, PreparedImport& prepared,
                        const std::atomic<bool>& stop, ProgressFn progress) {
  ImportResult total;
  // Where a row sets a value, the last one for a node or pair must win, so the writes go in order.
  // So do dated edges: a repeat keeps its first time, and the learned scorer heeds their order.
  const bool is_ordered =
      !prepared.relation || prepared.relation == graph::Relation::kSnooze || prepared.summary.times;
  client::CallWindow<ImportResult> calls(is_ordered ? 1 : kCallsInFlight);
  const auto finish_oldest_call = [&] {
    const ImportResult call = calls.AwaitOldest();
    total.status.Update(call.status);
    total.acknowledged += call.acknowledged;
    total.added += call.added;
    progress(total.acknowledged, total.acknowledged / static_cast<double>(prepared.summary.pairs));
  };

  while (total.status.ok()) {
    absl::StatusOr<std::optional<DiskQueue::Record>> next = prepared.requests.Next();
    total.status = next.status();
    if (!next.ok() || !next->has_value()) break;
    if (stop) {
      total.status = absl::CancelledError("interrupted");
      break;
    }
    calls.Start(
        [&, request = **std::move(next)] { return Send(client, prepared.relation, request); });
    if (calls.full()) finish_oldest_call();
  }
  while (!calls.empty()) finish_oldest_call();
  return total;
}

}  // namespace mutuals::transfer
