// A server's certificate, key and client CA, checked and ready for either transport.
//
// Immutable, so any thread may use it.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/base/status.h"

namespace boost::asio::ssl {
class context;
}

namespace mutuals::transport {

struct TlsPem {
  bool operator==(const TlsPem&) const = default;

  std::string certificate;
  std::string private_key;
  // Unless this is empty, every client needs a certificate that it signed.
  std::string client_ca;
};

struct TlsConfig {
  static absl::StatusOr<std::shared_ptr<const TlsConfig>> Parse(TlsPem pem);

  absl::Status CheckIsValidNow() const;

  // gRPC takes only text, and makes a context of its own.
  TlsPem pem;
  std::shared_ptr<boost::asio::ssl::context> context;
  // Of the server's own certificate, which is the first of the chain.
  std::chrono::sys_seconds start;
  std::chrono::sys_seconds expiry;
};

}  // namespace mutuals::transport
