#include "server/rpc/server.h"

#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <deque>
#include <thread>

#include "mutuals/v1/mutuals.pb.h"
#include "server/base/limits.h"
#include "server/base/resources.h"
#include "server/rpc/health.h"
#include "server/rpc/reflection.h"
#include "server/rpc/stream_call.h"
#include "server/rpc/unary_call.h"

namespace mutuals::rpc {
namespace {

// For what gRPC has received and not yet handed over. Past it, gRPC resets streams.
constexpr size_t kTransportBytes = 512 << 20;
// For health checks and reflection, beyond the threads that streams and watches may hold.
constexpr int kSpareThreads = 256;

const google::protobuf::ServiceDescriptor& ServiceDescriptor() {
  return *v1::Edge::descriptor()->file()->service(0);
}

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const Options& options) {
  if (options.certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls(
      options.client_ca.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = options.client_ca;
  tls.pem_key_cert_pairs.push_back({options.private_key, options.certificate});
  return grpc::SslServerCredentials(tls);
}

void ConfigureTransport(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(limits::kRequestBytes);
  builder.SetResourceQuota(
      grpc::ResourceQuota()
          .Resize(kTransportBytes)
          .SetMaxThreads(limits::kStreams + limits::kHealthWatches + kSpareThreads));
  builder.AddChannelArgument<int>(GRPC_ARG_MAX_CONCURRENT_STREAMS, limits::kCallsPerConnection);
  // gRPC would inflate a request in full before checking its size, or letting us check its token.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  // By default two servers would share a port in silence, each with its own graph.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients may probe an idle connection every ten seconds, and dead ones are dropped.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 120'000);
  // Nothing reads channelz, and it costs every call a few atomics and clock readings.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
}

class GrpcServer : public Server {
 public:
  GrpcServer(const Options& options, engine::Engine& engine, metrics::Registry& registry)
      : backend_(options, engine, registry),
        streams_(backend_, registry),
        health_(MakeHealthService(engine.board(), ServiceDescriptor().full_name())) {
    for (const Method& method : Methods()) AddEndpoint(method, registry);
  }

  ~GrpcServer() override {
    if (server_) server_->Shutdown(std::chrono::system_clock::now());
    for (const auto& queue : queues_) queue->Shutdown();
    for (std::thread& thread : threads_) thread.join();
    for (const auto& queue : queues_) ServeUnaryCalls(*queue);
    server_.reset();
  }

  absl::Status Listen() {
    const Options& options = backend_.options;
    RegisterReflection();
    grpc::ServerBuilder builder;
    ConfigureTransport(builder);
    BoundReflection(builder);
    int port = 0;
    builder.AddListeningPort(options.address, CredentialsFor(options), &port);
    builder.RegisterService(&service_).RegisterService(health_.get());
    for (size_t i = 0; i < options.threads; ++i) queues_.push_back(builder.AddCompletionQueue());
    server_ = builder.BuildAndStart();
    if (!server_) {
      return Error(
          Code::kUnavailable, "cannot listen on {}: the port is in use or the address is wrong{}",
          options.address,
          options.certificate.empty() ? "" : ", or the TLS certificate, key or CA is unusable");
    }
    address_ = options.address;
    if (address_.ends_with(":0")) address_.replace(address_.size() - 1, 1, std::to_string(port));

    for (const auto& queue : queues_) {
      for (Endpoint& endpoint : endpoints_) {
        if (endpoint.method.request != nullptr)
          AcceptUnaryCalls(backend_, service_, endpoint, *queue);
      }
      threads_.emplace_back([&queue] {
        NameThread("network");
        ServeUnaryCalls(*queue);
      });
    }
    return absl::OkStatus();
  }

  const std::string& address() const override { return address_; }

  void Tend() override {
    streams_.CancelStalled();
    backend_.large_messages.CancelStalledReplies(
        std::chrono::duration<double>(backend_.options.stream_stall_seconds));
    // The engine does so too, but not while it waits for its store.
    backend_.engine.board().Settle();
  }

  void Stop(std::chrono::milliseconds grace) override {
    server_->Shutdown(std::chrono::system_clock::now() + grace);
  }

 private:
  void AddEndpoint(const Method& method, metrics::Registry& registry) {
    const std::string& service = ServiceDescriptor().full_name();
    const auto& descriptor = *ServiceDescriptor().FindMethodByName(method.name);
    const char* type = descriptor.client_streaming()   ? "client_stream"
                       : descriptor.server_streaming() ? "server_stream"
                                                       : "unary";
    Endpoint& endpoint = endpoints_.emplace_back(
        Endpoint{method, MethodMetrics(registry, type, service, method.name),
                 static_cast<int>(endpoints_.size())});
    std::string path = fmt::format("/{}/{}", service, method.name);
    if (method.request != nullptr) return service_.AddUnary(std::move(path));
    service_.AddStream(std::move(path),
                       [this, &endpoint](grpc::ServerContext& context, RawStream& raw) {
                         return streams_.Serve(endpoint, context, raw);
                       });
  }

  Backend backend_;
  StreamCalls streams_;
  std::deque<Endpoint> endpoints_;
  Service service_;
  std::unique_ptr<grpc::Service> health_;
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::unique_ptr<grpc::Server> server_;
  std::vector<std::thread> threads_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const Options& options,
                                                      engine::Engine& engine,
                                                      metrics::Registry& registry) {
  auto server = std::make_unique<GrpcServer>(options, engine, registry);
  RETURN_IF_ERROR(server->Listen());
  return server;
}

}  // namespace mutuals::rpc
