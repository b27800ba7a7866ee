#include "server/transport/auth.h"

#include <openssl/crypto.h>
#include <strings.h>

#include "server/base/limits.h"

namespace mutuals::transport {

Auth::Auth(std::span<const std::string> read_tokens, std::span<const std::string> write_tokens) {
  for (const std::string& token : read_tokens)
    tokens_.push_back({token, token.size(), Access::kRead});
  for (const std::string& token : write_tokens)
    tokens_.push_back({token, token.size(), Access::kWrite});
  for (Token& token : tokens_) token.padded.resize(limits::kTokenBytes);
}

absl::Status Auth::Check(std::string_view authorization, Access needed) const {
  if (!enabled()) return absl::OkStatus();
  constexpr std::string_view kScheme = "Bearer ";
  if (authorization.size() <= kScheme.size() ||
      strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
    return absl::UnauthenticatedError("a token is needed: send \"authorization: Bearer TOKEN\"");
  }
  const std::string_view presented = authorization.substr(kScheme.size());
  const size_t compared = std::min(presented.size(), limits::kTokenBytes);

  bool known = false;
  bool may_write = false;
  for (const Token& token : tokens_) {
    const int difference = CRYPTO_memcmp(token.padded.data(), presented.data(), compared);
    const bool same = (static_cast<size_t>(difference) | (token.size ^ presented.size())) == 0;
    known |= same;
    may_write |= token.access == Access::kWrite && same;
  }
  if (!known) return absl::UnauthenticatedError("the token is not one that this server accepts");
  if (needed == Access::kWrite && !may_write) {
    return absl::PermissionDeniedError("this call needs a read-write token");
  }
  return absl::OkStatus();
}

}  // namespace mutuals::transport
