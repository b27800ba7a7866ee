// Bearer tokens. Checking one takes a time that depends only on the length of what was presented,
// and no token ever appears in a message.
//
// Immutable, so any thread may use it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/api/methods.h"
#include "server/base/status.h"

namespace mutuals::transport {

using api::Access;

struct Token {
  // 1 to limits::kTokenBytes long.
  std::string text;
  Access access;
};

class Auth {
 public:
  explicit Auth(std::span<const Token> tokens);

  // `authorization` is the header's value, or empty if there is none.
  absl::Status Check(std::string_view authorization, Access needed) const;

 private:
  struct PaddedToken {
    // To the longest that a token may be.
    std::string padded;
    size_t size;
    Access access;
  };

  std::vector<PaddedToken> tokens_;
};

}  // namespace mutuals::transport
