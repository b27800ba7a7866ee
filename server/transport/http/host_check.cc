#include "server/transport/http/host_check.h"

#include <absl/strings/match.h>
#include <arpa/inet.h>

#include <algorithm>

namespace mutuals::transport {
namespace {

std::string WithoutPort(std::string_view host) {
  const size_t last = host.find_last_not_of("0123456789");
  return std::string(last != std::string_view::npos && host[last] == ':' ? host.substr(0, last)
                                                                         : host);
}

bool IsIpAddress(const std::string& name) {
  in6_addr address;
  if (name.starts_with('[') && name.ends_with(']')) {
    return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &address) == 1;
  }
  return inet_pton(AF_INET, name.c_str(), &address) == 1;
}

}  // namespace

absl::Status CheckHost(std::string_view host, std::span<const std::string> names) {
  const std::string name = WithoutPort(host);
  const auto is_name = [&](std::string_view known) {
    return absl::EqualsIgnoreCase(name, WithoutPort(known));
  };
  if (IsIpAddress(name) || is_name("localhost") || std::ranges::any_of(names, is_name)) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      "this server has no tokens, so the Host header must be localhost, an IP address or a name in "
      "--http-hosts");
}

}  // namespace mutuals::transport
