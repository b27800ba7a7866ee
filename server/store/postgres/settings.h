// Where the database is, and how long the store waits for it and for other replicas.
#pragma once

#include <chrono>
#include <string>

namespace mutuals::store::postgres {

struct Settings {
  // Anything that libpq takes. It may hold a password, so it goes in no message.
  std::string url;

  // A call fails once the server has been silent for this long.
  std::chrono::milliseconds silence_limit{10'000};
  // An append fails after waiting this long for another replica's.
  std::chrono::milliseconds lock_wait{3'000};
  // A replica that stalls for this long in the middle of an append is disconnected.
  std::chrono::milliseconds append_stall_limit{5'000};
  // Another replica takes over a snapshot that has gained no chunk for this long.
  std::chrono::milliseconds snapshot_stall_limit{15'000};
  // No record is trimmed before it is this old, since a follower that misses one must reload the
  // whole graph. Committing a snapshot can take this much longer.
  std::chrono::milliseconds trim_lag{2'000};
};

}  // namespace mutuals::store::postgres
