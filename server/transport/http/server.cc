#include "server/transport/http/server.h"

#include <boost/asio/post.hpp>
#include <deque>
#include <future>
#include <thread>

#include "server/base/resources.h"
#include "server/transport/http/connection.h"

namespace mutuals::transport {
namespace {

namespace asio = boost::asio;

// More than a connection's buffers and a small request take. TLS has several buffers more.
constexpr size_t kConnectionBytes = 64 << 10;
constexpr size_t kTlsConnectionBytes = 160 << 10;

// One thread, and the connections that it serves. It ends when it has drained and they have gone.
class Worker {
 public:
  explicit Worker(const HttpOptions& options) : options_(options) {}
  ~Worker() { thread_.join(); }

  void Add(int descriptor) {
    std::packaged_task<void()> add([this, descriptor] {
      StartConnection(io_, descriptor, options_, open_);
      if (open_.size() > options_.evict_above.value_or(SIZE_MAX))
        std::shared_ptr(open_.front())->Close();
    });
    const std::future<void> added = add.get_future();
    asio::post(io_, [add = std::move(add)]() mutable { add(); });
    // Only this keeps their descriptors from piling up on the way.
    if (options_.evict_above) added.wait();
  }

  void Drain() {
    ForEachConnection(&HttpConnection::Drain);
    accepting_.reset();
  }

  void Stop(Clock::time_point deadline) {
    if (ended_.wait_until(deadline) == std::future_status::ready) return;
    ForEachConnection(&HttpConnection::Close);
  }

 private:
  void ForEachConnection(void (HttpConnection::*action)()) {
    asio::post(io_, [this, action] {
      // A copy, since closing one removes it.
      for (const auto& connection : OpenConnections(open_)) (*connection.*action)();
    });
  }

  const HttpOptions& options_;
  asio::io_context io_{1};
  asio::executor_work_guard<asio::io_context::executor_type> accepting_{io_.get_executor()};
  OpenConnections open_;
  std::promise<void> end_;
  const std::future<void> ended_ = end_.get_future();
  std::thread thread_{[this] {
    NameThread(options_.thread_name);
    io_.run();
    end_.set_value();
  }};
};

class AsioServer final : public HttpServer {
 public:
  AsioServer(std::unique_ptr<Listener> listener, HttpOptions options)
      : options_(std::move(options)), listener_(std::move(listener)) {
    for (size_t i = 0; i < options_.threads; ++i) workers_.emplace_back(options_);
    listener_->Start([this](int descriptor) { Add(descriptor); });
  }

  ~AsioServer() override { Stop(Clock::now()); }

  const std::string& address() const override { return address_; }

  void Drain() override {
    if (!listener_) return;
    listener_.reset();
    for (Worker& worker : workers_) worker.Drain();
  }

  void Stop(Clock::time_point deadline) override {
    Drain();
    for (Worker& worker : workers_) worker.Stop(deadline);
  }

 private:
  void Add(int descriptor) {
    const bool tls = options_.credentials != nullptr && options_.credentials->has_tls();
    const size_t bytes = tls ? kTlsConnectionBytes : kConnectionBytes;
    if (options_.connection_limit && !options_.connection_limit->Admit(descriptor, bytes)) return;
    workers_[accepted_++ % workers_.size()].Add(descriptor);
  }

  const HttpOptions options_;
  std::deque<Worker> workers_;
  size_t accepted_ = 0;
  std::unique_ptr<Listener> listener_;
  const std::string address_ = listener_->address();
};

}  // namespace

std::unique_ptr<HttpServer> HttpServer::Start(std::unique_ptr<Listener> listener,
                                              HttpOptions options) {
  return std::make_unique<AsioServer>(std::move(listener), std::move(options));
}

}  // namespace mutuals::transport
