#include "server/client/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <thread>
#include <utility>

#include "server/base/limits.h"
#include "server/base/loopback.h"

namespace mutuals::client {
namespace {

// Ends a stream whose server has vanished. Servers hang up on pings under five minutes apart.
constexpr std::chrono::milliseconds kKeepaliveInterval = std::chrono::minutes(6);
// A command that waits for its server finds it this soon after it is back.
constexpr std::chrono::milliseconds kLongestReconnectPause{500};

std::shared_ptr<grpc::ChannelCredentials> Credentials(const Options& options) {
  return options.tls ? grpc::SslCredentials(*options.tls) : grpc::InsecureChannelCredentials();
}

grpc::ChannelArguments ChannelArguments(const Options& options) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveInterval.count());
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kLongestReconnectPause.count());
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kLongestReconnectPause.count());
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, options.transparent_retries);
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, limits::kRequestBytes);
  // A proxy from the environment would carry a plain-text token off this machine.
  if (IsLoopback(options.server)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  return arguments;
}

}  // namespace

Client::Client(Options options)
    : options_(std::move(options)),
      channel_(grpc::CreateCustomChannel(options_.server, Credentials(options_),
                                         ChannelArguments(options_))),
      stub_(v1::MutualsService::NewStub(channel_)) {}

std::unique_ptr<grpc::ClientContext> Client::NewStream() const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!options_.token.empty()) context->AddMetadata("authorization", "Bearer " + options_.token);
  return context;
}

std::unique_ptr<grpc::ClientContext> Client::NewCall() const {
  using Clock = std::chrono::system_clock;
  const std::chrono::duration<double> timeout(options_.timeout_seconds);
  auto context = NewStream();
  context->set_deadline(Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout));
  return context;
}

void Client::Pause(std::chrono::steady_clock::duration duration) const {
  const auto end = std::chrono::steady_clock::now() + duration;
  channel_->WaitForConnected(std::chrono::system_clock::now() + duration);
  std::this_thread::sleep_until(end);
}

grpc::Status Client::CallEncoded(std::string_view method, std::string_view request,
                                 google::protobuf::Message& response) const {
  const grpc::Slice slice(request.data(), request.size());
  grpc::CompletionQueue queue;
  const auto context = NewCall();
  const std::string path = fmt::format("/{}/{}", v1::MutualsService::service_full_name(), method);
  const auto call = grpc::GenericStub(channel_).PrepareUnaryCall(
      context.get(), path, grpc::ByteBuffer(&slice, 1), &queue);
  grpc::ByteBuffer reply;
  grpc::Status status;
  call->StartCall();
  call->Finish(&reply, &status, nullptr);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  if (!status.ok()) return status;
  return grpc::SerializationTraits<google::protobuf::Message>::Deserialize(&reply, &response);
}

absl::Status Client::Explain(const grpc::Status& status) const {
  if (status.ok()) return absl::OkStatus();
  const auto code = static_cast<Code>(status.error_code());
  const std::string message = status.error_message();
  const grpc_connectivity_state state = channel_->GetState(/*try_to_connect=*/false);
  if (code == Code::kDeadlineExceeded) {
    return Error(code, "{} did not answer within {} s (--timeout)", options_.server,
                 options_.timeout_seconds);
  }
  if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || state == GRPC_CHANNEL_SHUTDOWN) {
    return Error(code, "cannot reach {}; check that `mutuals serve` runs there, and {} ({})",
                 options_.server, options_.tls ? "the --tls flags" : "pass --tls if it needs that",
                 message);
  }
  if (code == Code::kUnauthenticated || code == Code::kPermissionDenied) {
    return Error(code, "{} (set MUTUALS_TOKEN or --token-file)", message);
  }
  if (code == Code::kUnimplemented) {
    return Error(code, "{} is not a Mutuals server, or is older than this command",
                 options_.server);
  }
  return {code, message};
}

}  // namespace mutuals::client
