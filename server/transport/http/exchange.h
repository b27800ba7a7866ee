// One HTTP request and its reply, as a handler sees them.
//
// A request is routed as soon as its headers have come, so that it can be refused before its body
// takes any memory. It must get exactly one reply, even if its client has gone.
//
// Threading: a handler's events come on its connection's thread.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/base/caller.h"

namespace mutuals::transport {

// It keeps only the headers that something reads. One that is absent is empty, and the values of
// one that is repeated are joined by commas.
struct HttpRequest {
  std::string method;
  // Without the query.
  std::string path;
  std::string authorization;
  std::string connect_protocol_version;
  std::string connect_timeout_ms;
  std::string content_encoding;
  std::string content_type;
  std::string expect;
  std::string host;
  std::string body;
};

// Its views are of constants, so no text from a client can reach a header.
struct HttpReply {
  unsigned status = 200;
  std::string_view content_type;
  std::string body;
  // Whole lines, each ending in CRLF.
  std::string_view headers = "";  // NOLINT(readability-redundant-string-init): fmt needs no null.
};

class HttpExchange {
 public:
  // It lives until its reply has been written, or has failed to be.
  class Handler {
   public:
    virtual ~Handler() = default;

    virtual void OnStart() = 0;
    // Part of the body has come, `bytes` in all. An error stops the reading, and goes to OnBody.
    virtual absl::Status OnProgress(size_t bytes) = 0;
    virtual void OnBody(const absl::Status& status) = 0;
  };

  // Gives a request its handler. If there is none, it replies.
  using Router = std::function<std::unique_ptr<Handler>(HttpExchange& exchange)>;

  virtual HttpRequest& request() = 0;
  // It is cancelled when the client closes the connection.
  virtual Caller& caller() = 0;
  virtual const std::string& peer() const = 0;

  // Only from OnStart.
  virtual void ReadBody() = 0;
  // From any thread. Nothing may touch the exchange afterwards, except to Cancel.
  virtual void Reply(HttpReply reply) = 0;
  // From any thread, while the handler lives. Drops a reply that is being written.
  virtual void Cancel() = 0;

 protected:
  ~HttpExchange() = default;
};

}  // namespace mutuals::transport
