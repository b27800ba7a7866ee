// One client's connection to an HttpServer. It takes requests one at a time, and gives each stage
// that waits for the client a deadline.
//
// Threading: only the thread that runs its `io`.
#pragma once

#include <boost/asio/io_context.hpp>
#include <list>
#include <memory>

#include "server/transport/http/server.h"

namespace mutuals::transport {

class HttpConnection {
 public:
  // Closes it as soon as it has no request.
  virtual void Drain() = 0;
  // Closes it now, and cancels any request. The caller must hold a reference.
  virtual void Close() = 0;

 protected:
  ~HttpConnection() = default;
};

// The oldest is first.
using OpenConnections = std::list<std::shared_ptr<HttpConnection>>;

// Takes over `descriptor`. The connection is in `open` until it closes, and keeps `io` running
// until its last request has been answered.
void StartConnection(boost::asio::io_context& io, int descriptor, const HttpOptions& options,
                     OpenConnections& open);

}  // namespace mutuals::transport
