// The connection that every command but `serve` and `restore` makes to a server. A Client may be
// used from several threads.
#pragma once

#include <grpcpp/security/credentials.h>

#include <memory>
#include <string>

#include "mutuals/v1/mutuals.grpc.pb.h"
#include "server/cli/command_line.h"

namespace mutuals::cli {

struct ClientOptions {
  std::string server = "127.0.0.1:50051";
  double timeout_seconds = 30;
  bool tls = false;
  std::string tls_ca;
  std::string tls_client_cert;
  std::string tls_client_key;
  std::string tls_server_name;
  std::string token;
  std::string token_file;
  bool allow_plaintext = false;
};

class Client {
 public:
  using Stub = v1::MutualsService::Stub;

  // Binds the connection's flags after the command's own, parses the line, and sets up the channel.
  // Nothing is sent until the first call. `options` holds the defaults.
  static absl::StatusOr<Client> ParseAndConnect(CommandLine& line, ClientOptions options = {});

  // A client with the same settings and a connection of its own.
  Client WithNewConnection() const { return {options_, credentials_}; }

  // Makes a unary call: client.Call(&Client::Stub::GetStats, {}).
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    Response response;
    RETURN_IF_ERROR(Explain((stub().*method)(NewCall().get(), request, &response)));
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

  // For calls made by hand. Both contexts carry the token; only a call's has the timeout.
  std::unique_ptr<grpc::ClientContext> NewCall() const;
  std::unique_ptr<grpc::ClientContext> NewStream() const;
  Stub& stub() const { return *stub_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

  // The same code, with a message that says what to do about it.
  absl::Status Explain(const grpc::Status& status) const;

 private:
  Client(ClientOptions options, std::shared_ptr<grpc::ChannelCredentials> credentials);

  ClientOptions options_;
  std::shared_ptr<grpc::ChannelCredentials> credentials_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
};

}  // namespace mutuals::cli
