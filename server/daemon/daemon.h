// Assembles a server from its parts, and runs it until it is told to stop.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/daemon/credential_files.h"
#include "server/engine/options.h"
#include "server/store/store.h"
#include "server/transport/options.h"

namespace mutuals::daemon {

struct Options {
  transport::Options transport;
  engine::Options engine;
  std::string metrics_address = "127.0.0.1:9464";
  // Gives null to keep the graph only in memory.
  std::function<absl::StatusOr<std::unique_ptr<store::Store>>()> open_store;
};

// Call it before any thread has started. The caller must exit without unwinding: what the server
// holds is never freed, since for a large graph that takes seconds.
absl::Status Run(const Options& options, CredentialFiles& credential_files);

}  // namespace mutuals::daemon
