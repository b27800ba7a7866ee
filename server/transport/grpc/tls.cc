#include "server/transport/grpc/tls.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>

namespace mutuals::transport {
namespace {

class ReloadingTls final : public grpc::ServerCredentials {
 public:
  explicit ReloadingTls(const Credentials& credentials) : credentials_(credentials) {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    const auto clients = credentials_.tls()->pem.client_ca.empty()
                             ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                             : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
    grpc_server_credentials* tls = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(clients, Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), tls);
    grpc_server_credentials_release(tls);
    return port;
  }

  // Tokens are checked elsewhere, so nothing calls this.
  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

  // gRPC calls this at the start, and before each handshake.
  static grpc_ssl_certificate_config_reload_status Fetch(
      void* argument, grpc_ssl_server_certificate_config** config) {
    ReloadingTls& self = *static_cast<ReloadingTls*>(argument);
    const MutexLock lock(self.mutex_);
    std::shared_ptr<const TlsConfig> current = self.credentials_.tls();
    if (current == self.fetched_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const TlsPem& pem = current->pem;
    const grpc_ssl_pem_key_cert_pair pair = {pem.private_key.c_str(), pem.certificate.c_str()};
    // Debian's gRPC aborts if it is given no roots, even when it will ask clients for nothing.
    const std::string& roots = pem.client_ca.empty() ? pem.certificate : pem.client_ca;
    *config = grpc_ssl_server_certificate_config_create(roots.c_str(), &pair, 1);
    self.fetched_ = std::move(current);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Credentials& credentials_;
  Mutex mutex_;
  std::shared_ptr<const TlsConfig> fetched_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> GrpcCredentialsFor(const Credentials& credentials) {
  if (!credentials.has_tls()) return grpc::InsecureServerCredentials();
  return std::make_shared<ReloadingTls>(credentials);
}

}  // namespace mutuals::transport
