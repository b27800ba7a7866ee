#include "server/transfer/import.h"

#include <string>

#include "server/base/limits.h"
#include "server/base/relations.h"
#include "server/client/call_window.h"
#include "server/client/retry.h"

namespace mutuals::transfer {
namespace {

using graph::Relation;

// Enough for the server to commit several writes with one sync, and to parse some while it applies
// others.
constexpr size_t kCallsInFlight = 24;

template <typename Response>
ImportResult Send(const client::Client& client, std::string_view method, std::string_view request,
                  uint64_t items) {
  const absl::StatusOr<Response> reply =
      client::RetryOverload([&] { return client.CallEncoded<Response>(method, request); });
  if (!reply.ok()) return {reply.status()};
  return {absl::OkStatus(), items, reply->changed_count()};
}

}  // namespace

absl::Status PreparedImport::Queue(client::RequestEncoder& encoder) {
  if (encoder.items() == 0) return absl::OkStatus();
  RETURN_IF_ERROR(requests.Append({.first = encoder.bytes(), .number = encoder.items()}));
  items += encoder.items();
  encoder.Clear();
  return absl::OkStatus();
}

absl::StatusOr<PreparedImport> PrepareImport(const client::Client& client, const ImportFile& file,
                                             ProgressFn progress) {
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  const Relation relation = file.options.relation;
  PreparedImport prepared = {.adds_edges = !file.table && relation == Relation::kEdge};
  client::RequestEncoder encoder;
  const auto queue_if_full = [&] {
    const bool is_full = encoder.items() == limits::kChangesPerWrite ||
                         encoder.bytes().size() > client::kAimedBytesPerWrite;
    return is_full ? prepared.Queue(encoder) : absl::OkStatus();
  };
  const auto add_pair = [&](const edgelist::Pair& read) {
    const client::RequestEncoder::Pair pair = {read.source, read.target, TimeOf(relation, read)};
    prepared.adds_edges ? encoder.AddEdge(pair)
                        : encoder.AddChange(InfoOf(relation).api_link, pair);
    return queue_if_full();
  };
  const auto add_change = [&](const v1::Change& change) {
    encoder.AddChange(change.SerializeAsString());
    return queue_if_full();
  };
  ASSIGN_OR_RETURN(prepared.summary, ReadImportFile(file, stats, add_pair, add_change, progress));
  RETURN_IF_ERROR(prepared.Queue(encoder));
  // Where a row sets a value, the last one for a node or pair must win, so the writes go in order.
  // So do dated edges: a repeat keeps its first time, and the learned scorer heeds their order.
  prepared.is_ordered = file.table || relation == Relation::kSnooze || prepared.summary.times;
  return prepared;
}

ImportResult SendImport(const client::Client& client, const PreparedImport& prepared,
                        const std::atomic<bool>& stop, ProgressFn progress) {
  ImportResult total;
  client::CallWindow<ImportResult> calls(prepared.is_ordered ? 1 : kCallsInFlight);
  const auto finish_oldest_call = [&] {
    const ImportResult call = calls.AwaitOldest();
    total.status.Update(call.status);
    total.acknowledged += call.acknowledged;
    total.added += call.added;
    progress(total.acknowledged, total.acknowledged / static_cast<double>(prepared.items));
  };
  const absl::Status started = prepared.requests.ForEach([&](const Spool::Record& request) {
    if (stop) return absl::CancelledError("interrupted");
    calls.Start([&, bytes = std::string(request.first), items = request.number] {
      return prepared.adds_edges ? Send<v1::AddEdgesResponse>(client, "AddEdges", bytes, items)
                                 : Send<v1::WriteResponse>(client, "Write", bytes, items);
    });
    if (calls.full()) finish_oldest_call();
    return total.status;
  });
  total.status.Update(started);
  while (!calls.empty()) finish_oldest_call();
  return total;
}

}  // namespace mutuals::transfer
