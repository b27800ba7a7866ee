// Accepts connections on a thread of its own, and goes on doing so after any error.
//
// gRPC's own listener has no bound on connections, and stops for good once descriptors run out.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/base/status.h"

namespace mutuals::transport {

class Listener {
 public:
  // What 0.0.0.0 stands for.
  enum class Wildcard { kIpv4, kIpv4AndIpv6 };

  // `address` is HOST:PORT, for each of the host's addresses, or unix:PATH. Connections queue up
  // until Start.
  static absl::StatusOr<std::unique_ptr<Listener>> Bind(const std::string& address,
                                                        Wildcard wildcard);
  virtual ~Listener() = default;

  // Passes each connection's non-blocking descriptor to `take`, which must close it.
  virtual void Start(std::function<void(int descriptor)> take) = 0;

  // With the port that was chosen if it was 0.
  virtual const std::string& address() const = 0;
};

}  // namespace mutuals::transport
