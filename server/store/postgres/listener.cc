#include "server/store/postgres/listener.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

namespace mutuals::store::postgres {
namespace {

// How long the thread waits before it checks for a stop, or connects again.
constexpr std::chrono::milliseconds kPause{200};

// Fails if the connection is lost, and otherwise goes on for as long as it is of use.
absl::Status WakeOnNotifications(Connection& connection, const std::string& own_payload,
                                 const std::function<void()>& wake, const std::stop_token& stop) {
  RETURN_IF_ERROR(connection.Open());
  // LISTEN would stay with a session of the pool, and notify whoever has that next.
  if (connection.pooled()) return absl::OkStatus();
  RETURN_IF_ERROR(connection.Run({{"LISTEN mutuals"}}));
  wake();
  auto last_checked = std::chrono::steady_clock::now();
  while (!stop.stop_requested()) {
    if (connection.should_reopen()) return absl::UnavailableError("the host takes no writes");
    ASSIGN_OR_RETURN(const auto payloads, connection.AwaitNotifications(kPause));
    if (std::ranges::count(payloads, own_payload) < std::ssize(payloads)) wake();
    // A server that has hung, and perhaps been replaced, sounds like one with no news.
    const auto now = std::chrono::steady_clock::now();
    if (now - last_checked > connection.settings().silence_limit) {
      RETURN_IF_ERROR(connection.Run({{"SELECT"}}));
      last_checked = now;
    }
  }
  return absl::OkStatus();
}

}  // namespace

Statement Announce(uint64_t replica) {
  return {"SELECT pg_notify('mutuals', $1::text)", {replica}};
}

std::jthread Listen(const Settings& settings, uint64_t replica, std::function<void()> wake) {
  return std::jthread([&settings, replica, wake = std::move(wake)](const std::stop_token& stop) {
    const std::string own_payload = std::to_string(static_cast<int64_t>(replica));
    Connection connection(settings);
    // Errors go unreported here: the caller's polling meets the same ones.
    while (!stop.stop_requested() &&
           !WakeOnNotifications(connection, own_payload, wake, stop).ok()) {
      std::this_thread::sleep_for(kPause);
    }
  });
}

}  // namespace mutuals::store::postgres
