// Keeps web pages away from a server that has neither tokens nor TLS.
//
// A page may send JSON only to its own origin. But its owner can point its name at 127.0.0.1, which
// is called DNS rebinding. The request's Host then still holds that name.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::transport {

// Passes `localhost`, an IP address or one of `names`, each with any port or none.
absl::Status CheckHost(std::string_view host, std::span<const std::string> names);

}  // namespace mutuals::transport
