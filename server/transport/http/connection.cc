#include "server/transport/http/connection.h"

#include <absl/random/random.h>
#include <fmt/compile.h>
#include <netdb.h>
#include <unistd.h>

#include <boost/asio/dispatch.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/status.hpp>

#include "server/transport/http/error.h"
#include "server/transport/http/request_parser.h"

namespace mutuals::transport {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Executor = asio::io_context::executor_type;
using Protocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Protocol, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
using boost::system::error_code;
using Seconds = HttpOptions::Seconds;

constexpr Clock::time_point kNever = Clock::time_point::max();
// As gRPC has it, so that clients that connected together do not all come back together.
constexpr double kAgeJitter = 0.1;

Clock::time_point After(Seconds wait, Clock::time_point start = Clock::now()) {
  return start + std::chrono::duration_cast<Clock::duration>(wait);
}

Clock::time_point EndOfLife(std::optional<Seconds> max_age) {
  thread_local absl::InsecureBitGen random;
  return max_age ? After(*max_age * absl::Uniform(random, 1 - kAgeJitter, 1 + kAgeJitter)) : kNever;
}

std::string PeerOf(Socket& socket) {
  error_code error;
  const Protocol::endpoint peer = socket.remote_endpoint(error);
  std::array<char, NI_MAXHOST> host;
  std::array<char, NI_MAXSERV> port;
  if (error || getnameinfo(peer.data(), peer.size(), host.data(), host.size(), port.data(),
                           port.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return "http:unknown";
  }
  return fmt::format("http:{}:{}", host.data(), port.data());
}

// A read is under way at every stage, which is how a request learns that its client has gone,
// unless later requests have filled the buffer.
class Connection final : public HttpConnection,
                         HttpExchange,
                         public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const HttpOptions& options, OpenConnections& open)
      : options_(options), open_(open), socket_(std::move(socket)) {}

  void Start() {
    place_ = open_.insert(open_.end(), shared_from_this());
    SetDeadline(After(options_.request_wait));
    if (options_.credentials == nullptr || !options_.credentials->has_tls()) return Read();
    tls_config_ = options_.credentials->tls();
    tls_.emplace(socket_, *tls_config_->context);
    tls_->async_handshake(
        asio::ssl::stream_base::server,
        [self = shared_from_this()](error_code error) { error ? self->Close() : self->Read(); });
  }

  void Drain() override {
    end_of_life_ = {};
    draining_ = true;
    if (stage_ == Stage::kIdle) Close();
  }

  // Whatever is under way fails, and so comes to its own end.
  void Close() override {
    if (!socket_.is_open()) return;
    error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
    caller_.cancelled = true;
    open_.erase(place_);
  }

 private:
  enum class Stage { kIdle, kHeaders, kHandling, kBody, kReplying, kClosing };

  HttpRequest& request() override { return parser_->request(); }
  Caller& caller() override { return caller_; }
  const std::string& peer() const override { return peer_; }

  void ReadBody() override {
    stage_ = Stage::kBody;
    if (parser_->is_done() || parser_->is_http_1_0() ||
        !boost::beast::iequals(request().expect, "100-continue")) {
      return;
    }
    // This refuses a body that is too long before inviting it.
    std::string_view nothing;
    if (absl::Status status = parser_->ParseBody(nothing); !status.ok()) return EndBody(status);
    stage_ = Stage::kHandling;
    SetDeadline(After(options_.reply_wait));
    head_ = "HTTP/1.1 100 Continue\r\n\r\n";
    Write([this](error_code error) {
      if (error) Close();
      stage_ = Stage::kBody;
      Advance();
    });
  }

  void Reply(HttpReply reply) override {
    reply_ = std::move(reply);
    asio::dispatch(running_.get_executor(), [this] { WriteReply(); });
  }

  void Cancel() override {
    asio::post(running_.get_executor(), [self = shared_from_this()] {
      if (self->stage_ == Stage::kReplying) self->Close();
    });
  }

  void Read() {
    if (reading_ || caller_.cancelled) return;
    std::memmove(buffer_.data(), unparsed_.data(), unparsed_.size());
    unparsed_ = {buffer_.data(), unparsed_.size()};
    const asio::mutable_buffer room = asio::buffer(buffer_) + unparsed_.size();
    // Requests that were sent ahead of their turn have filled it.
    if (room.size() == 0) return;
    reading_ = true;
    auto done = [self = shared_from_this()](error_code error, size_t bytes) {
      self->reading_ = false;
      self->unparsed_ = {self->unparsed_.data(), self->unparsed_.size() + bytes};
      if (error) self->caller_.cancelled = true;
      self->Advance();
    };
    tls_ ? tls_->async_read_some(room, std::move(done))
         : socket_.async_read_some(room, std::move(done));
  }

  // Goes as far as the bytes that have come allow.
  void Advance() {
    if (stage_ == Stage::kIdle && !unparsed_.empty()) {
      stage_ = Stage::kHeaders;
      began_ = Clock::now();
    }
    if (stage_ == Stage::kHeaders) ParseHeaders();
    if (stage_ == Stage::kBody) ParseBody();
    if (stage_ == Stage::kClosing) unparsed_.remove_prefix(unparsed_.size());
    if (caller_.cancelled && !awaiting_reply_) return Close();
    Read();
  }

  void ParseHeaders() {
    if (absl::Status status = parser_->ParseHeaders(unparsed_); !status.ok()) return Refuse(status);
    if (!parser_->is_header_done()) return SetDeadline(After(options_.request_wait, began_));
    BeginHandling();
    reusable_ = parser_->keep_alive();
    handler_ = options_.router(*this);
    if (handler_) handler_->OnStart();
  }

  void Refuse(const absl::Status& status) {
    BeginHandling();
    reusable_ = false;
    Reply(ErrorReply(status));
  }

  void BeginHandling() {
    stage_ = Stage::kHandling;
    deadline_ = kNever;
    awaiting_reply_ = shared_from_this();
  }

  void ParseBody() {
    absl::Status status = parser_->ParseBody(unparsed_);
    if (status.ok() && !parser_->is_done()) {
      status = caller_.status();
      if (status.ok()) status = handler_->OnProgress(request().body.size());
      if (status.ok()) return SetDeadline(std::min(BodyDeadline(), caller_.deadline));
    }
    EndBody(status);
  }

  // A trickle earns too little time to go on for long, and what was earned does not excuse silence.
  Clock::time_point BodyDeadline() {
    const Seconds earned(static_cast<double>(request().body.size()) /
                         limits::kHttpBodyBytesPerSecond);
    return std::min(After(options_.request_wait + earned, began_), After(options_.request_wait));
  }

  void EndBody(const absl::Status& status) {
    stage_ = Stage::kHandling;
    deadline_ = kNever;
    if (!status.ok()) reusable_ = false;
    handler_->OnBody(status);
  }

  void WriteReply() {
    stage_ = Stage::kReplying;
    // The body of a refused request is skipped if it is here already, and is never waited for.
    reusable_ = reusable_ &&
                (parser_->is_done() || (parser_->ParseBody(unparsed_).ok() && parser_->is_done()));
    std::string().swap(request().body);
    const Clock::time_point now = Clock::now();
    // An old connection is not closed while idle, since a request might be on its way.
    if (now >= end_of_life_) reusable_ = false;

    head_.clear();
    const auto reason = http::obsolete_reason(http::int_to_status(reply_.status));
    fmt::format_to(
        std::back_inserter(head_),
        FMT_COMPILE("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}{}\r\n"),
        reply_.status, std::string_view(reason.data(), reason.size()), reply_.content_type,
        reply_.body.size(), reply_.headers, ConnectionHeader());
    if (request().method == "HEAD") reply_.body.clear();
    SetDeadline(After(options_.reply_wait, now));
    Write([this](error_code error) { OnReplied(error); });
  }

  std::string_view ConnectionHeader() const {
    if (!reusable_) return "Connection: close\r\n";
    return parser_->is_http_1_0() ? "Connection: keep-alive\r\n" : "";
  }

  template <typename Done>
  void Write(Done done) {
    auto written = [self = shared_from_this(), done](error_code error, size_t /*bytes*/) {
      done(error);
    };
    const std::array<asio::const_buffer, 2> parts = {asio::buffer(head_),
                                                     asio::buffer(reply_.body)};
    tls_ ? asio::async_write(*tls_, parts, std::move(written))
         : asio::async_write(socket_, parts, std::move(written));
  }

  void OnReplied(error_code error) {
    handler_.reset();
    awaiting_reply_.reset();
    std::string().swap(reply_.body);
    if (error || caller_.cancelled) return Close();
    if (!reusable_ || draining_) return BeginClosing();
    parser_.emplace();
    caller_.deadline = kNever;
    stage_ = Stage::kIdle;
    SetDeadline(After(limits::kHttpIdleWait));
    Advance();
  }

  // Closing with bytes unread would reset the connection, and the client could lose its reply. So
  // they are discarded until it closes its own end.
  void BeginClosing() {
    stage_ = Stage::kClosing;
    SetDeadline(After(options_.request_wait));
    // OpenSSL takes data after its goodbye for an error, so one who is still sending gets none.
    if (tls_ && parser_->is_done()) {
      tls_->async_shutdown([self = shared_from_this()](error_code /*error*/) { self->Close(); });
    } else {
      error_code ignored;
      socket_.shutdown(Socket::shutdown_send, ignored);
    }
    Advance();
  }

  // The timer is only ever brought forward, so a busy connection seldom touches it.
  void SetDeadline(Clock::time_point deadline) {
    deadline_ = deadline;
    if (deadline >= alarm_ || !socket_.is_open()) return;
    alarm_ = deadline;
    timer_.expires_at(deadline);
    timer_.async_wait([self = shared_from_this()](error_code cancelled) {
      if (!cancelled) self->OnAlarm();
    });
  }

  void OnAlarm() {
    alarm_ = kNever;
    if (!socket_.is_open()) return;
    if (Clock::now() < deadline_) return SetDeadline(deadline_);
    if (stage_ == Stage::kIdle || stage_ == Stage::kClosing) return Close();
    const bool arriving = stage_ == Stage::kHeaders || stage_ == Stage::kBody;
    absl::Status status = arriving ? caller_.status() : absl::OkStatus();
    if (status.ok() && options_.stalled_clients != nullptr) options_.stalled_clients->Add();
    if (!arriving) return Close();
    if (status.ok()) status = absl::CancelledError("the request took too long to arrive");
    stage_ == Stage::kBody ? EndBody(status) : Refuse(status);
  }

  const HttpOptions& options_;
  OpenConnections& open_;
  OpenConnections::iterator place_;
  Socket socket_;
  const asio::executor_work_guard<Executor> running_{socket_.get_executor()};
  std::shared_ptr<const TlsConfig> tls_config_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  const std::string peer_ = PeerOf(socket_);

  Stage stage_ = Stage::kIdle;
  bool reading_ = false;
  bool draining_ = false;
  // Whether another request may follow this one.
  bool reusable_ = false;
  Clock::time_point end_of_life_ = EndOfLife(options_.max_age);

  Timer timer_{socket_.get_executor()};
  // When the timer will ring, which is no later than the deadline.
  Clock::time_point alarm_ = kNever;
  Clock::time_point deadline_ = kNever;
  Clock::time_point began_;

  std::array<char, limits::kHttpHeaderBytes> buffer_;
  // Within the buffer. A read that is under way adds to its end.
  std::string_view unparsed_{buffer_.data(), 0};
  std::optional<RequestParser> parser_{std::in_place};
  Caller caller_;
  std::unique_ptr<Handler> handler_;
  // Keeps this alive from a request's routing until its reply has gone, even once it is closed.
  std::shared_ptr<Connection> awaiting_reply_;
  std::string head_;
  HttpReply reply_;
};

}  // namespace

void StartConnection(asio::io_context& io, int descriptor, const HttpOptions& options,
                     OpenConnections& open) {
  Socket socket(io.get_executor());
  error_code error;
  socket.assign(Protocol(AF_UNSPEC, 0), descriptor, error);
  if (error) return void(close(descriptor));
  std::make_shared<Connection>(std::move(socket), options, open)->Start();
}

}  // namespace mutuals::transport
