// The settings for serving calls.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace mutuals::transport {

struct Options {
  std::string address = "127.0.0.1:50051";
  // Empty to serve no HTTP.
  std::string http_address;
  // What a request's Host may be, besides localhost and IP addresses, if there is no token or TLS.
  std::vector<std::string> http_hosts;
  // For each transport's network, and as many again for each pool. One for each core is best.
  size_t threads = 1;

  // Calls that may wait in each pool. More rides out longer bursts, and answers them later.
  size_t queue_limit = 1024;
  double stream_stall_seconds = 60;
  // After about this long a client must connect again, and so may find a new replica. Zero is
  // never.
  double max_connection_age_seconds = 300;
  // Reads that take longer are logged. Zero logs none.
  double slow_query_ms = 100;
};

}  // namespace mutuals::transport
