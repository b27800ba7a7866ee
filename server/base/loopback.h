// Tells addresses that stay on this machine from those that may not.
#pragma once

#include <string_view>

namespace mutuals {

// True for `localhost`, 127.0.0.0/8 or `[::1]` followed by a port, and for a Unix socket. No name
// is resolved, so anything doubtful counts as beyond loopback.
bool IsLoopback(std::string_view host_and_port);

}  // namespace mutuals
