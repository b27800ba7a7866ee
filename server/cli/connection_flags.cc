#include "server/cli/connection_flags.h"

#include <absl/strings/ascii.h>
#include <grpc/support/log.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "server/base/loopback.h"
#include "server/base/read_file.h"

namespace mutuals::cli {
namespace {

struct ConnectionFlags {
  void Bind(CommandLine& line);
  absl::Status LoadToken();
  absl::Status LoadCertificates();

  client::Options options;
  std::string token_file;
  bool tls = false;
  std::string tls_ca;
  std::string tls_client_cert;
  std::string tls_client_key;
  bool allow_plaintext = false;
};

void ConnectionFlags::Bind(CommandLine& line) {
  line.Group("Connection");
  line.Text("--server", "HOST:PORT", options.server, "The server to call");
  line.Number("--timeout", options.timeout_seconds, 0.001, 86'400,
              "Seconds to wait for each reply; streams take as long as they need");
  line.Secret("--token", "TOKEN", options.token,
              "A bearer token; prefer MUTUALS_TOKEN, since other users can see arguments");
  line.Text("--token-file", "FILE", token_file,
            "Read the token from this file's first line instead");
  line.Switch("--tls", tls, "Connect with TLS; each --tls-* flag implies it");
  line.Text("--tls-ca", "FILE", tls_ca, "Trust these PEM certificates instead of the system's");
  line.Text("--tls-client-cert", "FILE", tls_client_cert,
            "A PEM certificate to present, for mutual TLS");
  line.Text("--tls-client-key", "FILE", tls_client_key, "That certificate's private key");
  line.Text("--tls-server-name", "NAME", options.tls_server_name,
            "The name to expect in the server's certificate, if not the host in --server");
  line.Switch("--allow-plaintext", allow_plaintext,
              "Send the token without TLS even beyond loopback, as inside a service mesh");
}

absl::Status ConnectionFlags::LoadToken() {
  if (!token_file.empty()) {
    ASSIGN_OR_RETURN(const std::string content, ReadSmallFile(token_file));
    options.token = content.substr(0, content.find('\n'));
  }
  absl::StripAsciiWhitespace(&options.token);
  if (options.token.empty()) {
    if (token_file.empty()) return absl::OkStatus();
    return Error(Code::kInvalidArgument, "{} has no token on its first line", token_file);
  }
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph)) {
    return UsageError("a token must be printable ASCII with no spaces");
  }
  if (!tls && !allow_plaintext && !IsLoopback(options.server)) {
    return UsageError(
        "refusing to send a token to {} in plain text; pass --tls, or "
        "--allow-plaintext if the network is trusted",
        options.server);
  }
  return absl::OkStatus();
}

absl::Status ConnectionFlags::LoadCertificates() {
  if (tls_client_cert.empty() != tls_client_key.empty()) {
    return UsageError("--tls-client-cert and --tls-client-key go together");
  }
  grpc::SslCredentialsOptions& pem = options.tls.emplace();
  ASSIGN_OR_RETURN(pem.pem_root_certs, ReadPemFile(tls_ca));
  ASSIGN_OR_RETURN(pem.pem_cert_chain, ReadPemFile(tls_client_cert));
  ASSIGN_OR_RETURN(pem.pem_private_key, ReadPemFile(tls_client_key));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<client::Client> ParseAndConnect(CommandLine& line, client::Options options) {
  ConnectionFlags flags{std::move(options)};
  flags.Bind(line);
  RETURN_IF_ERROR(line.Parse());
  flags.tls |= !flags.tls_ca.empty() || !flags.tls_client_cert.empty() ||
               !flags.tls_client_key.empty() || !flags.options.tls_server_name.empty();
  if (line.SourceOf("--token") > line.SourceOf("--token-file")) flags.token_file.clear();
  RETURN_IF_ERROR(flags.LoadToken());
  if (flags.tls) RETURN_IF_ERROR(flags.LoadCertificates());

  // A failure is reported once, by the command. GRPC_VERBOSITY brings gRPC's own log back.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
  return client::Client(std::move(flags.options));
}

}  // namespace mutuals::cli
