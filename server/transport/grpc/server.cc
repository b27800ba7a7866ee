#include "server/transport/grpc/server.h"

#include <absl/container/flat_hash_map.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <cmath>
#include <deque>
#include <thread>

#include "server/base/limits.h"
#include "server/base/resources.h"
#include "server/transport/grpc/anonymous_calls.h"
#include "server/transport/grpc/health.h"
#include "server/transport/grpc/reflection.h"
#include "server/transport/grpc/streams.h"
#include "server/transport/grpc/tls.h"
#include "server/transport/grpc/unary.h"
#include "server/transport/listener.h"

namespace mutuals::transport {
namespace {

using ConnectionAcceptor = grpc::experimental::ExternalConnectionAcceptor;

// More than gRPC needs for an idle connection with a health watch.
constexpr size_t kConnectionBytes = 48 << 10;

void ConfigureTransport(const Options& options, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  builder.AddChannelArgument<int>(GRPC_ARG_MAX_CONCURRENT_STREAMS, limits::kCallsPerConnection);
  builder.AddChannelArgument<int>(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
                                  limits::kHandshakeWait.count());
  // gRPC would inflate a request in full before checking its size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  // Clients may probe an idle connection every ten seconds, and dead ones are dropped.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 120'000);
  // gRPC adds a tenth of jitter. With no grace period set, open calls take as long as they need.
  if (const double age = options.max_connection_age_seconds; age > 0) {
    builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_AGE_MS,
                               static_cast<int>(std::ceil(age * 1000)));
  }
  // Nothing reads channelz, and it costs every call a few atomics and clock readings.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

class GenericServer final : public GrpcServer {
 public:
  GenericServer(Dispatcher& dispatcher, metrics::Registry& registry)
      : dispatcher_(dispatcher),
        streams_(dispatcher, registry),
        health_(dispatcher.service.engine),
        anonymous_calls_(registry) {
    AddRoutes(registry);
  }

  ~GenericServer() override {
    if (server_) Stop(std::chrono::milliseconds(0));
    for (const auto& queue : queues_) queue->Shutdown();
    for (std::thread& thread : threads_) thread.join();
    for (const auto& queue : queues_) GrpcCall::Serve(*queue);
    server_.reset();
  }

  absl::Status Listen() {
    const Options& options = dispatcher_.options;
    ASSIGN_OR_RETURN(listener_, Listener::Bind(options.address, Listener::Wildcard::kIpv4AndIpv6));
    address_ = listener_->address();

    grpc::ServerBuilder builder;
    ConfigureTransport(options, builder);
    builder.SetResourceQuota(quota_.Resize(limits::kUnreadRequestBytes));
    builder.RegisterAsyncGenericService(&service_);
    acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        GrpcCredentialsFor(dispatcher_.credentials));
    for (size_t i = 0; i < options.threads; ++i) queues_.push_back(builder.AddCompletionQueue());
    server_ = builder.BuildAndStart();
    if (!server_) return absl::InvalidArgumentError("the TLS certificate, key or CA is unusable");

    for (const auto& queue : queues_) {
      GrpcCall::Accept(service_, *queue, router_);
      threads_.emplace_back([&queue] {
        NameThread("network");
        GrpcCall::Serve(*queue);
      });
    }
    listener_->Start([this](int descriptor) { AddConnection(descriptor); });
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }

  void Tick() override {
    streams_.CancelStalled();
    health_.Tick();
  }

  void Stop(std::chrono::milliseconds grace) override {
    listener_.reset();
    health_.Tick();
    server_->Shutdown(std::chrono::system_clock::now() + grace);
  }

 private:
  void AddRoutes(metrics::Registry& registry) {
    for (const api::Method& method : api::Methods()) {
      Endpoint& endpoint = endpoints_.emplace_back(method, registry);
      routes_[PathOf(method)] = [this, &endpoint](GrpcCall& call) {
        const bool unary = endpoint.method.request != nullptr;
        return unary ? HandleUnary(dispatcher_, endpoint, call) : streams_.Handle(endpoint, call);
      };
    }
    routes_["/grpc.health.v1.Health/Check"] =
        anonymous_calls_.Bound([this](GrpcCall& call) { return health_.HandleCheck(call); });
    routes_["/grpc.health.v1.Health/Watch"] =
        anonymous_calls_.Bound([this](GrpcCall& call) { return health_.HandleWatch(call); });
    for (const std::string_view path : kReflectionPaths) {
      routes_[std::string(path)] = anonymous_calls_.Bound(HandleReflection);
    }
  }

  std::unique_ptr<GrpcCall::Handler> Route(GrpcCall& call) const {
    if (const auto route = routes_.find(call.path()); route != routes_.end())
      return route->second(call);
    call.Finish(absl::UnimplementedError("this server has no such method"));
    return nullptr;
  }

  void AddConnection(int descriptor) {
    if (!dispatcher_.connection_limit.Admit(descriptor, kConnectionBytes)) return;
    // Past its quota gRPC resets streams, so that follows the most connections that there have
    // been.
    if (descriptor > highest_descriptor_) {
      highest_descriptor_ = descriptor;
      quota_.Resize(limits::kUnreadRequestBytes + descriptor * kConnectionBytes);
    }
    ConnectionAcceptor::NewConnectionParameters connection = {.fd = descriptor};
    acceptor_->HandleNewConnection(&connection);
  }

  Dispatcher& dispatcher_;
  std::deque<Endpoint> endpoints_;
  Streams streams_;
  Health health_;
  AnonymousCalls anonymous_calls_;
  absl::flat_hash_map<std::string, GrpcCall::Router> routes_;
  const GrpcCall::Router router_ = [this](GrpcCall& call) { return Route(call); };

  int highest_descriptor_ = 0;
  grpc::ResourceQuota quota_;

  grpc::AsyncGenericService service_;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<ConnectionAcceptor> acceptor_;
  std::unique_ptr<Listener> listener_;
  std::vector<std::thread> threads_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Dispatcher& dispatcher,
                                                              metrics::Registry& registry) {
  auto server = std::make_unique<GenericServer>(dispatcher, registry);
  RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace mutuals::transport
