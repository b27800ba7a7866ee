#include "server/transport/http/metrics_server.h"

#include <unistd.h>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/beast/core/basic_stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <future>
#include <list>
#include <thread>

#include "server/base/limits.h"
#include "server/base/resources.h"
#include "server/transport/listener.h"

namespace mutuals::transport {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Protocol = asio::generic::stream_protocol;

// For the whole exchange, however slowly the client sends or reads.
constexpr std::chrono::seconds kTimeout{10};

// Answers one request, and then closes its connection.
class Scrape : public std::enable_shared_from_this<Scrape> {
 public:
  Scrape(Protocol::socket socket, const metrics::Registry& registry)
      : stream_(std::move(socket)), registry_(registry) {}

  void Start() {
    stream_.expires_after(kTimeout);
    http::async_read(stream_, buffer_, request_,
                     [self = shared_from_this()](beast::error_code error, size_t /*bytes*/) {
                       if (!error) self->Reply();
                     });
  }

  void Abort() { stream_.close(); }

 private:
  void Reply() {
    const beast::string_view target = request_.target();
    if (target.substr(0, target.find('?')) != "/metrics") {
      reply_.result(http::status::not_found);
    } else if (request_.method() == http::verb::get) {
      reply_.body() = registry_.Render();
    } else if (request_.method() != http::verb::head) {
      reply_.result(http::status::method_not_allowed);
    }
    reply_.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    reply_.keep_alive(false);
    reply_.prepare_payload();
    http::async_write(
        stream_, reply_,
        [self = shared_from_this()](beast::error_code /*error*/, size_t /*bytes*/) {});
  }

  beast::basic_stream<Protocol> stream_;
  const metrics::Registry& registry_;
  beast::flat_buffer buffer_;
  http::request<http::empty_body> request_;
  http::response<http::string_body> reply_;
};

class BeastMetricsServer final : public MetricsServer {
 public:
  BeastMetricsServer(const metrics::Registry& registry, std::unique_ptr<Listener> listener)
      : registry_(registry), listener_(std::move(listener)) {
    listener_->Start([this](int descriptor) {
      // Waiting keeps descriptors from piling up on their way to the other thread.
      std::packaged_task<void()> add([this, descriptor] { Add(descriptor); });
      const std::future<void> added = add.get_future();
      asio::post(io_, [&add] { add(); });
      added.wait();
    });
  }

  ~BeastMetricsServer() override {
    listener_.reset();
    io_.stop();
    thread_.join();
  }

  const std::string& address() const override { return listener_->address(); }

 private:
  // The oldest makes way, so silent connections can never keep a scrape out.
  void Add(int descriptor) {
    Protocol::socket socket(io_);
    beast::error_code error;
    socket.assign(Protocol(AF_UNSPEC, 0), descriptor, error);
    if (error) return void(close(descriptor));

    std::erase_if(open_, [](const std::weak_ptr<Scrape>& each) { return each.expired(); });
    if (open_.size() >= limits::kMetricsConnections) {
      open_.front().lock()->Abort();
      open_.pop_front();
    }
    const auto scrape = std::make_shared<Scrape>(std::move(socket), registry_);
    open_.push_back(scrape);
    scrape->Start();
  }

  const metrics::Registry& registry_;
  asio::io_context io_{1};
  std::list<std::weak_ptr<Scrape>> open_;
  std::unique_ptr<Listener> listener_;
  std::thread thread_{[this] {
    NameThread("metrics");
    const auto keep_running = asio::make_work_guard(io_);
    io_.run();
  }};
};

}  // namespace

absl::StatusOr<std::unique_ptr<MetricsServer>> MetricsServer::Start(
    const metrics::Registry& registry, const std::string& address) {
  auto listener = Listener::Bind(address, Listener::Wildcard::kIpv4);
  if (!listener.ok()) {
    return Error(listener.status().code(), "{}; choose another address with --metrics-listen",
                 MessageOf(listener.status()));
  }
  return std::make_unique<BeastMetricsServer>(registry, *std::move(listener));
}

}  // namespace mutuals::transport
