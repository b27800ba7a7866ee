// The tokens and the TLS configuration in force. Either can be replaced while calls go on, but
// neither can be turned on or off.
//
// Threading: any thread.
#pragma once

#include <memory>

#include "server/base/mutex.h"
#include "server/transport/auth.h"
#include "server/transport/tls.h"

namespace mutuals::transport {

class Credentials {
 public:
  // With no tokens every caller may read and write, and with no `tls` the server speaks plain text.
  explicit Credentials(std::span<const Token> tokens = {},
                       std::shared_ptr<const TlsConfig> tls = nullptr);

  bool has_tokens() const { return has_tokens_; }
  bool has_tls() const { return has_tls_; }

  // `authorization` is the header's value, or empty if there is none.
  absl::Status Authorize(std::string_view authorization, Access needed) const;
  // For a new connection.
  std::shared_ptr<const TlsConfig> tls() const;

  void ReplaceTokens(std::span<const Token> tokens);
  // `tls` is not null.
  void ReplaceTls(std::shared_ptr<const TlsConfig> tls);

 private:
  std::shared_ptr<const Auth> auth() const;

  const bool has_tokens_;
  const bool has_tls_;
  mutable Mutex mutex_;
  std::shared_ptr<const Auth> auth_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<const TlsConfig> tls_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace mutuals::transport
