#include "server/transport/credentials.h"

#include <utility>

namespace mutuals::transport {

Credentials::Credentials(std::span<const Token> tokens, std::shared_ptr<const TlsConfig> tls)
    : has_tokens_(!tokens.empty()),
      has_tls_(tls != nullptr),
      auth_(std::make_shared<Auth>(tokens)),
      tls_(std::move(tls)) {}

absl::Status Credentials::Authorize(std::string_view authorization, Access needed) const {
  return has_tokens_ ? auth()->Check(authorization, needed) : absl::OkStatus();
}

std::shared_ptr<const TlsConfig> Credentials::tls() const {
  const MutexLock lock(mutex_);
  return tls_;
}

void Credentials::ReplaceTokens(std::span<const Token> tokens) {
  auto replacement = std::make_shared<Auth>(tokens);
  const MutexLock lock(mutex_);
  auth_ = std::move(replacement);
}

void Credentials::ReplaceTls(std::shared_ptr<const TlsConfig> tls) {
  const MutexLock lock(mutex_);
  tls_ = std::move(tls);
}

std::shared_ptr<const Auth> Credentials::auth() const {
  const MutexLock lock(mutex_);
  return auth_;
}

}  // namespace mutuals::transport
