// The settings for serving calls.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace mutuals::transport {

struct Options {
  std::string address = "127.0.0.1:50051";
  // For the network, and as many again for each pool. One for each core is best.
  size_t threads = 1;

  // PEM text. With no certificate the server speaks plain text; with a client CA, every client
  // needs a certificate that it signed.
  std::string certificate;
  std::string private_key;
  std::string client_ca;
  // With none of either, every caller may read and write.
  std::vector<std::string> read_tokens;
  std::vector<std::string> write_tokens;

  // Calls that may wait in each pool. More rides out longer bursts, and answers them later.
  size_t queue_limit = 1024;
  double stream_stall_seconds = 60;
  // Reads that take longer are logged. Zero logs none.
  double slow_query_ms = 100;
};

}  // namespace mutuals::transport
