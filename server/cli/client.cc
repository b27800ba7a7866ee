#include "server/cli/client.h"

#include <absl/strings/ascii.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "server/base/loopback.h"
#include "server/base/read_file.h"

namespace mutuals::cli {
namespace {

// Ends a stream whose server has vanished. Servers hang up on pings under five minutes apart.
constexpr std::chrono::milliseconds kKeepaliveInterval = std::chrono::minutes(6);

void BindFlags(CommandLine& line, ClientOptions& options) {
  line.Group("Connection");
  line.Text("--server", "HOST:PORT", options.server, "The server to call");
  line.Number("--timeout", options.timeout_seconds, 0.001, 86'400,
              "Seconds to wait for each reply; streams take as long as they need");
  line.Secret("--token", "TOKEN", options.token,
              "A bearer token; prefer MUTUALS_TOKEN, since other users can see arguments");
  line.Text("--token-file", "FILE", options.token_file,
            "Read the token from this file's first line instead");
  line.Switch("--tls", options.tls, "Connect with TLS; each --tls-* flag implies it");
  line.Text("--tls-ca", "FILE", options.tls_ca,
            "Trust these PEM certificates instead of the system's");
  line.Text("--tls-client-cert", "FILE", options.tls_client_cert,
            "A PEM certificate to present, for mutual TLS");
  line.Text("--tls-client-key", "FILE", options.tls_client_key, "That certificate's private key");
  line.Text("--tls-server-name", "NAME", options.tls_server_name,
            "The name to expect in the server's certificate, if not the host in --server");
  line.Switch("--allow-plaintext", options.allow_plaintext,
              "Send the token without TLS even beyond loopback, as inside a service mesh");
}

absl::Status LoadToken(ClientOptions& options) {
  if (!options.token_file.empty()) {
    ASSIGN_OR_RETURN(const std::string content, ReadSmallFile(options.token_file));
    options.token = content.substr(0, content.find('\n'));
  }
  absl::StripAsciiWhitespace(&options.token);
  if (options.token.empty()) {
    if (options.token_file.empty()) return absl::OkStatus();
    return Error(Code::kInvalidArgument, "{} has no token on its first line", options.token_file);
  }
  // gRPC aborts the process on a header that it cannot send.
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return UsageError("a token must be printable ASCII with no spaces");
  }
  if (!options.tls && !options.allow_plaintext && !IsLoopback(options.server)) {
    return UsageError(
        "refusing to send a token to {} in plain text; pass --tls, or "
        "--allow-plaintext if the network is trusted",
        options.server);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(
    const ClientOptions& options) {
  if (!options.tls) return grpc::InsecureChannelCredentials();
  if (options.tls_client_cert.empty() != options.tls_client_key.empty()) {
    return UsageError("--tls-client-cert and --tls-client-key go together");
  }
  grpc::SslCredentialsOptions ssl;
  ASSIGN_OR_RETURN(ssl.pem_root_certs, ReadPemFile(options.tls_ca));
  ASSIGN_OR_RETURN(ssl.pem_cert_chain, ReadPemFile(options.tls_client_cert));
  ASSIGN_OR_RETURN(ssl.pem_private_key, ReadPemFile(options.tls_client_key));
  return grpc::SslCredentials(ssl);
}

grpc::ChannelArguments ChannelArguments(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveInterval.count());
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Retrying costs a copy of each request, and is left to the commands.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A proxy from the environment would carry a plain-text token off this machine.
  if (IsLoopback(options.server)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  return arguments;
}

}  // namespace

absl::StatusOr<Client> Client::ParseAndConnect(CommandLine& line, ClientOptions options) {
  BindFlags(line, options);
  RETURN_IF_ERROR(line.Parse());
  options.tls |= !options.tls_ca.empty() || !options.tls_client_cert.empty() ||
                 !options.tls_client_key.empty() || !options.tls_server_name.empty();
  if (line.SourceOf("--token") > line.SourceOf("--token-file")) options.token_file.clear();
  RETURN_IF_ERROR(LoadToken(options));

  // A failure is reported once, by the command. GRPC_VERBOSITY brings gRPC's own log back.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
  ASSIGN_OR_RETURN(auto credentials, Credentials(options));
  return Client(std::move(options), std::move(credentials));
}

Client::Client(ClientOptions options, std::shared_ptr<grpc::ChannelCredentials> credentials)
    : options_(std::move(options)),
      credentials_(std::move(credentials)),
      channel_(
          grpc::CreateCustomChannel(options_.server, credentials_, ChannelArguments(options_))),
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

}  // namespace mutuals::cli
