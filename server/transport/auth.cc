#include "server/transport/auth.h"

#include <openssl/crypto.h>
#include <strings.h>

#include "server/base/limits.h"

namespace mutuals::transport {

Auth::Auth(std::span<const Token> tokens) {
  for (const auto& [text, access] : tokens) {
    tokens_.push_back({text, text.size(), access});
    tokens_.back().padded.resize(limits::kTokenBytes);
  }
}

absl::Status Auth::Check(std::string_view authorization, Access needed) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (authorization.size() <= kScheme.size() ||
      strncasecmp(authorization.data(), kScheme.data(), kScheme.size()) != 0) {
    return absl::UnauthenticatedError("a token is needed: send \"authorization: Bearer TOKEN\"");
  }
  const std::string_view presented = authorization.substr(kScheme.size());
  const size_t compared = std::min(presented.size(), limits::kTokenBytes);

  bool known = false;
  bool allowed = false;
  for (const PaddedToken& token : tokens_) {
    const int difference = CRYPTO_memcmp(token.padded.data(), presented.data(), compared);
    const bool same = (static_cast<size_t>(difference) | (token.size ^ presented.size())) == 0;
    known |= same;
    allowed |= token.access >= needed && same;
  }
  if (!known) return absl::UnauthenticatedError("the token is not one that this server accepts");
  if (allowed) return absl::OkStatus();
  return Error(Code::kPermissionDenied, "this call needs a {} token",
               needed == Access::kWrite ? "read-write" : "read-only or read-write");
}

}  // namespace mutuals::transport
