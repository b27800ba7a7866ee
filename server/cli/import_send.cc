#include "server/cli/import_send.h"

#include <grpcpp/generic/generic_stub.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <future>

#include "server/cli/overload.h"
#include "server/cli/progress.h"

namespace mutuals::cli {
namespace {

// Enough for the server to commit several writes with one sync, and to parse some while it applies
// others.
constexpr size_t kCallsInFlight = 24;

std::atomic<bool> interrupted;

void Interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

// Calls `method` with a request that is already encoded, and returns how many pairs were new.
template <typename Response>
absl::StatusOr<uint32_t> CallEncoded(const Client& client, std::string_view method,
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

SendOutcome Send(const Client& client, edgelist::Relation relation, const Spool::Record& request) {
  const absl::StatusOr<uint32_t> added = RetryOverload([&] {
    return relation == edgelist::Relation::kEdge
               ? CallEncoded<v1::AddEdgesResponse>(client, "AddEdges", request.bytes)
               : CallEncoded<v1::WriteResponse>(client, "Write", request.bytes);
  });
  if (!added.ok()) return {added.status()};
  return {absl::OkStatus(), request.items, *added};
}

}  // namespace

SendOutcome SendRequests(const Client& client, edgelist::Relation relation, Spool& spool) {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, Interrupt);
  SendOutcome total;
  Progress progress("Sent", "pair");
  std::deque<std::future<SendOutcome>> calls;
  const auto finish_oldest_call = [&] {
    const SendOutcome call = calls.front().get();
    calls.pop_front();
    total.status.Update(call.status);
    total.acknowledged += call.acknowledged;
    total.added += call.added;
    progress.Update(total.acknowledged,
                    total.acknowledged / static_cast<double>(spool.total_items()));
  };

  while (total.status.ok()) {
    absl::StatusOr<std::optional<Spool::Record>> request = spool.Next();
    total.status = request.status();
    if (!request.ok() || !request->has_value()) break;
    if (interrupted) {
      total.status = absl::CancelledError("interrupted");
      break;
    }
    calls.push_back(
        std::async(std::launch::async, Send, std::cref(client), relation, **std::move(request)));
    if (calls.size() == kCallsInFlight) finish_oldest_call();
  }
  while (!calls.empty()) finish_oldest_call();
  return total;
}

}  // namespace mutuals::cli
