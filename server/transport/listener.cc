#include "server/transport/listener.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <charconv>
#include <filesystem>
#include <list>
#include <thread>

#include "server/base/resources.h"

namespace mutuals::transport {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Protocol = asio::generic::stream_protocol;
using Acceptor = asio::basic_socket_acceptor<Protocol>;
using boost::system::system_error;

// After a failure, such as having no descriptor, the connection waits in the kernel's queue.
constexpr std::chrono::milliseconds kRetryPause{50};

// Its private functions throw boost::system::system_error.
class AsioListener final : public Listener {
 public:
  AsioListener(std::string address, Wildcard wildcard) : address_(std::move(address)) {
    if (address_.starts_with("unix:")) {
      BindPath(address_.substr(address_.starts_with("unix://") ? 7 : 5));
    } else {
      BindHost(wildcard);
    }
  }

  ~AsioListener() override {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  void Start(std::function<void(int)> take) override {
    take_ = std::move(take);
    for (Acceptor& acceptor : acceptors_) AcceptNext(acceptor);
    thread_ = std::thread([this] {
      NameThread("accept");
      io_.run();
    });
  }

  const std::string& address() const override { return address_; }

 private:
  void BindPath(const std::string& path) {
    if (std::error_code ignored; std::filesystem::is_socket(path, ignored)) {
      std::filesystem::remove(path, ignored);
    }
    Add(asio::local::stream_protocol::endpoint(path));
  }

  void BindHost(Wildcard wildcard) {
    const size_t colon = address_.rfind(':');
    uint16_t port = 0;
    if (colon == std::string::npos || !ParsePort(address_.substr(colon + 1), port)) {
      throw system_error(asio::error::invalid_argument);
    }
    std::string host = address_.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

    std::vector<asio::ip::address> hosts;
    for (const auto& entry : tcp::resolver(io_).resolve(host, "0", tcp::resolver::passive)) {
      if (!std::ranges::count(hosts, entry.endpoint().address()))
        hosts.push_back(entry.endpoint().address());
    }
    if (hosts.front().is_unspecified() && wildcard == Wildcard::kIpv4AndIpv6) {
      hosts = {asio::ip::address_v6::any(), asio::ip::address_v4::any()};
    }
    for (const asio::ip::address& each : hosts) {
      if (!AddIfAvailable({each, port})) continue;
      port = PortOf(acceptors_.back());
      // IPv6's wildcard takes IPv4 too.
      if (each.is_unspecified()) break;
    }
    if (acceptors_.empty()) throw system_error(EADDRNOTAVAIL, boost::system::system_category());
    address_.replace(colon + 1, std::string::npos, std::to_string(port));
  }

  static bool ParsePort(const std::string& text, uint16_t& port) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), port);
    return error == std::errc() && end == text.data() + text.size();
  }

  static uint16_t PortOf(const Acceptor& acceptor) {
    tcp::endpoint bound;
    const Protocol::endpoint local = acceptor.local_endpoint();
    std::memcpy(bound.data(), local.data(), local.size());
    return bound.port();
  }

  // False if this machine lacks the address, as one without IPv6 lacks localhost's second.
  bool AddIfAvailable(const tcp::endpoint& endpoint) {
    try {
      Add(endpoint);
      return true;
    } catch (const system_error& error) {
      if (error.code().value() != EADDRNOTAVAIL && error.code().value() != EAFNOSUPPORT) throw;
      return false;
    }
  }

  void Add(const Protocol::endpoint& endpoint) {
    Acceptor acceptor(io_, endpoint.protocol());
    if (const int family = endpoint.protocol().family(); family != AF_UNIX) {
      acceptor.set_option(Acceptor::reuse_address(true));
      // Connections inherit this.
      acceptor.set_option(tcp::no_delay(true));
      if (family == AF_INET6) acceptor.set_option(asio::ip::v6_only(false));
    }
    acceptor.bind(endpoint);
    acceptor.listen();
    acceptor.non_blocking(true);
    acceptors_.push_back(std::move(acceptor));
  }

  void AcceptNext(Acceptor& acceptor) {
    acceptor.async_wait(
        Acceptor::wait_read, [this, &acceptor](boost::system::error_code /*error*/) {
          const int descriptor =
              accept4(acceptor.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
          if (descriptor >= 0) {
            failing_ = false;
            take_(descriptor);
          } else if (const int error = errno; error != EAGAIN && error != ECONNABORTED) {
            if (!std::exchange(failing_, true)) {
              spdlog::warn("cannot accept a connection on {}, and will keep trying: {}", address_,
                           std::generic_category().message(error));
            }
            std::this_thread::sleep_for(kRetryPause);
          }
          AcceptNext(acceptor);
        });
  }

  std::string address_;
  asio::io_context io_{1};
  std::list<Acceptor> acceptors_;
  std::function<void(int)> take_;
  bool failing_ = false;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Bind(const std::string& address,
                                                         Wildcard wildcard) {
  try {
    return std::make_unique<AsioListener>(address, wildcard);
  } catch (const system_error& error) {
    const bool malformed = error.code() == asio::error::invalid_argument;
    return Error(Code::kUnavailable, "cannot listen on {}: {}", address,
                 malformed ? "it is not HOST:PORT" : error.code().message());
  }
}

}  // namespace mutuals::transport
