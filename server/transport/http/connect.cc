#include "server/transport/http/connect.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <utility>

#include "server/api/parse.h"
#include "server/api/validate.h"
#include "server/metrics/shed.h"
#include "server/transport/http/error.h"
#include "server/transport/http/host_check.h"
#include "server/transport/http/json_parser.h"
#include "server/transport/http/json_printer.h"
#include "server/transport/unary_call.h"

namespace mutuals::transport {
namespace {

using google::protobuf::Message;

constexpr std::string_view kProtoType = "application/proto";
constexpr size_t kTimeoutDigits = 10;

enum class Codec { kJson, kProto };

// A browser sends neither type to another origin without asking first, and is never told yes.
std::optional<Codec> CodecOf(const std::string& content_type) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(content_type, absl::MaxSplits(';', 1));
  const std::string type = absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first));
  if (type == kJsonType) return Codec::kJson;
  if (type == kProtoType) return Codec::kProto;
  return std::nullopt;
}

// Checks the protocol's own headers, and gives the call's deadline.
absl::StatusOr<Clock::time_point> ReadHeaders(const HttpRequest& request) {
  if (!request.connect_protocol_version.empty() && request.connect_protocol_version != "1") {
    return api::Invalid("Connect-Protocol-Version must be 1");
  }
  if (!request.content_encoding.empty() &&
      !absl::EqualsIgnoreCase(request.content_encoding, "identity")) {
    return absl::UnimplementedError(
        "compressed requests are not accepted; Content-Encoding may only be identity");
  }
  const std::string& timeout = request.connect_timeout_ms;
  if (timeout.empty()) return Clock::time_point::max();
  int64_t milliseconds = 0;
  if (timeout.size() > kTimeoutDigits || !std::ranges::all_of(timeout, absl::ascii_isdigit) ||
      !absl::SimpleAtoi(timeout, &milliseconds)) {
    return api::Invalid("Connect-Timeout-Ms must be a whole number of up to {} digits",
                        kTimeoutDigits);
  }
  return Clock::now() + std::chrono::milliseconds(milliseconds);
}

class ConnectCall final : public HttpExchange::Handler, UnaryCall {
 public:
  ConnectCall(Dispatcher& dispatcher, Endpoint& endpoint, HttpExchange& exchange, Codec codec)
      : UnaryCall(dispatcher, endpoint, exchange.caller()), exchange_(exchange), codec_(codec) {}
  ~ConnectCall() override { OnReplyGone(); }

 private:
  void OnStart() override {
    if (!Authorize(exchange_.request().authorization)) return;
    const absl::StatusOr<Clock::time_point> deadline = ReadHeaders(exchange_.request());
    if (!deadline.ok()) return Finish(deadline.status());
    exchange_.caller().deadline = *deadline;
    exchange_.ReadBody();
  }

  absl::Status OnProgress(size_t bytes) override { return HoldRequest(bytes); }

  void OnBody(const absl::Status& status) override {
    const absl::Status failure = status.ok() ? CheckDeadline(exchange_.caller().deadline) : status;
    failure.ok() ? Start(exchange_.request().body.size()) : Finish(failure);
  }

  absl::Status TakeRequest(Message& request) override {
    const std::string body = std::move(exchange_.request().body);
    return codec_ == Codec::kJson ? ParseJsonRequest(body, request)
                                  : api::ParseRequest(body, request);
  }

  size_t KeepReply(const Message& reply, size_t /*bytes*/) override {
    encoded_ = codec_ == Codec::kJson ? ToJson(reply) : reply.SerializeAsString();
    return encoded_.size();
  }

  void Send(const absl::Status& status) override {
    HttpReply reply = {.content_type = codec_ == Codec::kJson ? kJsonType : kProtoType,
                       .body = std::move(encoded_)};
    exchange_.Reply(status.ok() ? std::move(reply) : ErrorReply(status));
  }

  void Cancel() override { exchange_.Cancel(); }
  std::string peer() const override { return exchange_.peer(); }

  HttpExchange& exchange_;
  const Codec codec_;
  std::string encoded_;
};

// For a request that is not a call at all, where HTTP has a more exact status than the code's.
HttpReply Refusal(unsigned http_status, const absl::Status& error, std::string_view headers = "") {
  return {http_status, kJsonType, ErrorReply(error).body, headers};
}

HttpReply WrongMethod(std::string_view allowed, std::string_view header) {
  return Refusal(405, Error(Code::kUnimplemented, "this path takes only {}", allowed), header);
}

class Routes {
 public:
  Routes(Dispatcher& dispatcher, metrics::Registry& registry) : dispatcher_(dispatcher) {
    for (const api::Method& method : api::Methods()) {
      std::unique_ptr<Endpoint>& endpoint = endpoints_[PathOf(method)];
      if (method.request == nullptr) continue;
      endpoint =
          std::make_unique<Endpoint>(method, registry, metrics::Labels{{"transport", "http"}});
    }
  }

  std::unique_ptr<HttpExchange::Handler> Route(HttpExchange& exchange) const {
    const auto reply = [&](HttpReply answer) {
      exchange.Reply(std::move(answer));
      return nullptr;
    };
    const HttpRequest& request = exchange.request();
    if (request.path == "/healthz") return reply(Health(request));
    if (absl::Status status = CheckOrigin(request); !status.ok()) return reply(ErrorReply(status));

    const auto found = endpoints_.find(request.path);
    if (found == endpoints_.end()) {
      return reply(Refusal(
          404, Error(Code::kUnimplemented, "this server has no such method; a path is /{}/METHOD",
                     api::ServiceDescriptor().full_name())));
    }
    if (found->second == nullptr) {
      return reply(ErrorReply(absl::UnimplementedError("this method streams, so it needs gRPC")));
    }
    if (request.method != "POST") return reply(WrongMethod("POST", "Allow: POST\r\n"));
    const std::optional<Codec> codec = CodecOf(request.content_type);
    if (!codec) {
      return reply(Refusal(415,
                           api::Invalid("Content-Type must be {} or {}", kJsonType, kProtoType),
                           "Accept-Post: application/json, application/proto\r\n"));
    }
    return std::make_unique<ConnectCall>(dispatcher_, *found->second, exchange, *codec);
  }

 private:
  HttpReply Health(const HttpRequest& request) const {
    if (request.method != "GET" && request.method != "HEAD") {
      return WrongMethod("GET and HEAD", "Allow: GET, HEAD\r\n");
    }
    const bool serving = dispatcher_.service.engine.serving().ok();
    return {serving ? 200U : 503U, kJsonType,
            serving ? R"({"status":"SERVING"})" : R"({"status":"NOT_SERVING"})",
            "Cache-Control: no-store\r\n"};
  }

  // A web page has neither a token nor a client's certificate.
  absl::Status CheckOrigin(const HttpRequest& request) const {
    const Credentials& credentials = dispatcher_.credentials;
    if (credentials.has_tokens()) return absl::OkStatus();
    if (credentials.has_tls() && !credentials.tls()->pem.client_ca.empty()) return absl::OkStatus();
    return CheckHost(request.host, dispatcher_.options.http_hosts);
  }

  Dispatcher& dispatcher_;
  // By path. Null for a method that streams.
  absl::flat_hash_map<std::string, std::unique_ptr<Endpoint>> endpoints_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> StartConnectServer(Dispatcher& dispatcher,
                                                               metrics::Registry& registry) {
  using Seconds = HttpOptions::Seconds;
  const Options& options = dispatcher.options;
  ASSIGN_OR_RETURN(auto listener,
                   Listener::Bind(options.http_address, Listener::Wildcard::kIpv4AndIpv6));
  const auto routes = std::make_shared<const Routes>(dispatcher, registry);
  const Seconds stall(options.stream_stall_seconds);
  HttpOptions http = {
      .router = [routes](HttpExchange& exchange) { return routes->Route(exchange); },
      .threads = options.threads,
      .credentials = &dispatcher.credentials,
      .connection_limit = &dispatcher.connection_limit,
      .request_wait = std::min<Seconds>(limits::kHttpRequestWait, stall),
      .reply_wait = stall,
      .stalled_clients = &metrics::AddShedCounter(registry, "stalled_http_client")};
  if (options.max_connection_age_seconds > 0) {
    http.max_age = Seconds(options.max_connection_age_seconds);
  }
  return HttpServer::Start(std::move(listener), std::move(http));
}

}  // namespace mutuals::transport
