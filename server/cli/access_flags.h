// The flags of `serve` that say who may call it, and the rule that keeps strangers out by default.
#pragma once

#include <string>

#include "server/cli/command_line.h"
#include "server/transport/options.h"

namespace mutuals::cli {

class AccessFlags {
 public:
  explicit AccessFlags(CommandLine& line);

  // Reads the certificates and tokens into `options`, whose address must be set. Beyond loopback it
  // insists on TLS and on authentication, unless each is waived.
  absl::Status ApplyTo(transport::Options& options) const;

 private:
  std::string certificate_file_;
  std::string key_file_;
  std::string client_ca_file_;
  std::string read_tokens_;
  std::string write_tokens_;
  std::string read_token_file_;
  std::string write_token_file_;
  bool allow_plaintext_ = false;
  bool allow_unauthenticated_ = false;
};

}  // namespace mutuals::cli
