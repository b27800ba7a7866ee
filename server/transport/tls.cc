#include "server/transport/tls.h"

#include <boost/asio/ssl/context.hpp>
#include <ctime>

namespace mutuals::transport {
namespace {

namespace ssl = boost::asio::ssl;
using boost::asio::buffer;

absl::Status Unusable(std::string_view what, const boost::system::error_code& error) {
  return Error(Code::kInvalidArgument, "the TLS {} is unusable: {}", what, error.message());
}

absl::Status Load(const TlsPem& pem, ssl::context& context) {
  boost::system::error_code error;
  // OpenSSL would ask on the terminal for an encrypted key's password.
  context.set_password_callback([](size_t /*size*/, auto /*purpose*/) { return std::string(); });
  if (context.use_private_key(buffer(pem.private_key), ssl::context::pem, error)) {
    return Unusable("key", error);
  }
  if (context.use_certificate_chain(buffer(pem.certificate), error)) {
    return Unusable("certificate", error);
  }
  if (SSL_CTX_check_private_key(context.native_handle()) != 1) {
    return absl::InvalidArgumentError("the TLS key does not belong to the certificate");
  }
  if (pem.client_ca.empty()) return absl::OkStatus();
  if (context.add_certificate_authority(buffer(pem.client_ca), error)) {
    return Unusable("client CA", error);
  }
  context.set_verify_mode(ssl::verify_peer | ssl::verify_fail_if_no_peer_cert);
  return absl::OkStatus();
}

void Configure(SSL_CTX* context) {
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // As gRPC has it: only with forward secrecy and authenticated encryption.
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // Sessions resume by tickets, which take no memory here. With client certificates, OpenSSL
  // fails a resumption unless the context has a name.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  constexpr unsigned char kName[] = "mutuals";
  SSL_CTX_set_session_id_context(context, kName, sizeof(kName));
}

std::chrono::sys_seconds ToTime(const ASN1_TIME* asn1) {
  std::tm time{};
  ASN1_TIME_to_tm(asn1, &time);
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&time)));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const TlsConfig>> TlsConfig::Parse(TlsPem pem) {
  auto context = std::make_shared<ssl::context>(ssl::context::tls_server);
  const absl::Status loaded = Load(pem, *context);
  // This thread's next use of OpenSSL would take what is left here for its own failure.
  ERR_clear_error();
  RETURN_IF_ERROR(loaded);
  Configure(context->native_handle());
  const X509* certificate = SSL_CTX_get0_certificate(context->native_handle());
  return std::make_shared<const TlsConfig>(TlsConfig{std::move(pem), std::move(context),
                                                     ToTime(X509_get0_notBefore(certificate)),
                                                     ToTime(X509_get0_notAfter(certificate))});
}

absl::Status TlsConfig::CheckIsValidNow() const {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (start <= now && now < expiry) return absl::OkStatus();
  return Error(Code::kInvalidArgument, "the TLS certificate {}",
               now < start ? "is not valid yet" : "has expired");
}

}  // namespace mutuals::transport
