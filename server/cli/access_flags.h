// The flags of `serve` that say who may call it, and the rule that keeps strangers out by default.
#pragma once

#include <memory>
#include <string>

#include "server/cli/command_line.h"
#include "server/daemon/credential_files.h"
#include "server/transport/options.h"

namespace mutuals::cli {

class AccessFlags {
 public:
  explicit AccessFlags(CommandLine& line);

  // Reads the certificates and tokens. If an address in `options` is beyond loopback, it insists
  // on TLS and on authentication, unless each is waived.
  absl::StatusOr<std::unique_ptr<daemon::CredentialFiles>> Read(
      const transport::Options& options) const;

 private:
  absl::Status CheckExposure(const std::string& address,
                             const transport::Credentials& credentials) const;

  daemon::CredentialSources sources_;
  bool allow_plaintext_ = false;
  bool allow_unauthenticated_ = false;
};

}  // namespace mutuals::cli
