// A connection to a server. A Client may be used from several threads.
#pragma once

#include <grpcpp/security/credentials.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "mutuals/v1/mutuals.grpc.pb.h"
#include "server/base/status.h"

namespace mutuals::client {

using Stub = v1::MutualsService::Stub;

template <typename Request, typename Response>
using UnaryMethod = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);

struct Options {
  std::string server = "127.0.0.1:50051";
  double timeout_seconds = 30;
  // Printable ASCII, since gRPC aborts the process on a header that it cannot send.
  std::string token;
  std::optional<grpc::SslCredentialsOptions> tls;
  std::string tls_server_name;
  // Whether gRPC sends a call again if the server never saw it, as when it began just as its
  // connection reached its age. Being ready to costs some CPU for each call.
  bool transparent_retries = true;
};

class Client {
 public:
  // Nothing is sent until the first call.
  explicit Client(Options options);

  // A client with the same settings and a connection of its own.
  Client WithNewConnection() const { return Client(options_); }

  // Makes a unary call: client.Call(&Stub::GetStats, {}).
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(UnaryMethod<Request, Response> method,
                                const Request& request) const {
    Response response;
    RETURN_IF_ERROR(Explain((stub().*method)(NewCall().get(), request, &response)));
    return response;
  }

  // The same with a request that is already encoded.
  template <typename Response>
  absl::StatusOr<Response> CallEncoded(std::string_view method, std::string_view request) const {
    Response response;
    RETURN_IF_ERROR(Explain(CallEncoded(method, request, response)));
    return response;
  }

  // Makes a server-streaming call and hands each message to `consume`, whose error ends it.
  template <typename Request, typename Response, typename Consumer>
  absl::Status Read(std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                        grpc::ClientContext*, const Request&),
                    const Request& request, Consumer consume) const {
    const auto context = NewStream();
    const auto reader = (stub().*method)(context.get(), request);
    absl::Status consumed;
    for (Response response; consumed.ok() && reader->Read(&response);) consumed = consume(response);
    if (!consumed.ok()) context->TryCancel();
    consumed.Update(Explain(reader->Finish()));
    return consumed;
  }

  // Sleeps between two tries. gRPC makes a lost connection again only while someone waits for it.
  void Pause(std::chrono::steady_clock::duration duration) const;

  // For calls made by hand. Both contexts carry the token; only a call's has the timeout.
  std::unique_ptr<grpc::ClientContext> NewCall() const;
  std::unique_ptr<grpc::ClientContext> NewStream() const;
  Stub& stub() const { return *stub_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // The same code, with a message that says what to do about it.
  absl::Status Explain(const grpc::Status& status) const;

 private:
  grpc::Status CallEncoded(std::string_view method, std::string_view request,
                           google::protobuf::Message& response) const;

  Options options_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace mutuals::client
