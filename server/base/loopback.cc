#include "server/base/loopback.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <string>

namespace mutuals {

bool IsLoopback(std::string_view host_and_port) {
  if (host_and_port.starts_with("unix:")) return true;
  const size_t colon = host_and_port.rfind(':');
  if (colon == std::string_view::npos ||
      host_and_port.find_first_not_of("0123456789", colon + 1) != std::string_view::npos) {
    return false;
  }
  const std::string host(host_and_port.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) {
    in6_addr address{};
    return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &address) == 1 &&
           IN6_IS_ADDR_LOOPBACK(&address);
  }
  in_addr address{};
  return host == "localhost" || (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
                                 ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

}  // namespace mutuals
