#include "server/daemon/daemon.h"

#include <grpc/support/log.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "server/base/resources.h"
#include "server/metrics/process.h"
#include "server/transport/grpc/server.h"
#include "server/transport/http/connect.h"
#include "server/transport/http/metrics_server.h"

namespace mutuals::daemon {
namespace {

using namespace std::chrono_literals;

// Docker allows ten seconds between SIGTERM and SIGKILL. These count from the signal.
constexpr auto kCallsEndBy = 2s;
constexpr auto kSnapshotEndsBy = 7s;
constexpr auto kProcessEndsBy = 9s;

// Blocks the signals that the server answers, in the threads that are started later too, so that
// Await gets them.
class Signals {
 public:
  Signals() {
    sigemptyset(&signals_);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2})
      sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    // A closed socket or a file size limit should fail one operation, not end the process.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
  }

  // The next signal, or 0 if none came within a twentieth of a second.
  int Await() const {
    const timespec timeout = {.tv_nsec = std::chrono::nanoseconds(50ms).count()};
    return std::max(0, sigtimedwait(&signals_, nullptr, &timeout));
  }

 private:
  sigset_t signals_;
};

// The graph's arrays reserve address space for the most nodes that there can be.
absl::Status CheckAddressSpace(size_t threads) {
  const uint64_t needed_gib = 1024 + 32 * threads;
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >> 30 >= needed_gib)
    return absl::OkStatus();
  return Error(Code::kFailedPrecondition,
               "the server reserves up to {} GiB of address space, without using it; lift "
               "`ulimit -v` and set --memory-limit instead",
               needed_gib);
}

// Every acknowledged write is in the log, so it is safe to leave at any moment.
void ExitAfter(std::chrono::seconds delay) {
  std::thread([delay] {
    std::this_thread::sleep_for(delay);
    spdlog::warn("stopped without waiting for the rest of the shutdown");
    std::_Exit(EXIT_SUCCESS);
  }).detach();
}

class Server {
 public:
  Server(const Options& options, CredentialFiles& credential_files,
         std::unique_ptr<store::Store> store)
      : options_(options),
        credential_files_(credential_files),
        engine_(options.engine, std::move(store), registry_),
        dispatcher_(options.transport, credential_files.credentials(), engine_, registry_) {
    metrics::AddProcessSeries(registry_);
    credential_files.AddSeries(registry_);
  }

  absl::Status Start() {
    // A failure to start is reported in plainer words than gRPC's.
    gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
    ASSIGN_OR_RETURN(grpc_, transport::GrpcServer::Start(dispatcher_, registry_));
    if (!options_.transport.http_address.empty()) {
      ASSIGN_OR_RETURN(http_, transport::StartConnectServer(dispatcher_, registry_));
    }
    ASSIGN_OR_RETURN(metrics_, transport::StartMetricsServer(registry_, options_.metrics_address));
    gpr_set_log_function(
        [](gpr_log_func_args* entry) { spdlog::warn("gRPC: {}", entry->message); });

    spdlog::info("Mutuals {} is listening on {}, with metrics on {}", MUTUALS_VERSION,
                 grpc_->address(), metrics_->address());
    if (const auto tls = credential_files_.credentials().tls();
        tls && !tls->CheckIsValidNow().ok()) {
      spdlog::warn("{}", MessageOf(tls->CheckIsValidNow()));
    }
    if (http_) spdlog::info("listening for HTTP on {}", http_->address());
    spdlog::info("keeping a {} graph; threads: {}; memory limit: {} MiB",
                 options_.engine.kind == graph::Kind::kFollows ? "follows" : "friends",
                 options_.transport.threads, options_.engine.memory_limit_bytes >> 20);
    engine_.Start();
    return absl::OkStatus();
  }

  absl::Status ServeUntilSignalled(const Signals& signals) {
    for (int signal = 0; signal != SIGTERM && signal != SIGINT; signal = signals.Await()) {
      RETURN_IF_ERROR(engine_.failure());
      if (signal == SIGHUP) {
        spdlog::info("reloading on SIGHUP");
        credential_files_.Reload();
      } else if (signal != 0) {
        spdlog::info("ignoring SIG{}", sigabbrev_np(signal));
      }
      credential_files_.Tick();
      dispatcher_.Tick();
      grpc_->Tick();
    }
    return engine_.failure();
  }

  void Stop() {
    const Clock::time_point signalled = Clock::now();
    spdlog::info("stopping");
    ExitAfter(kProcessEndsBy);
    engine_.Close();
    if (http_) http_->Drain();
    grpc_->Stop(kCallsEndBy);
    if (http_) http_->Stop(signalled + kCallsEndBy);
    engine_.Stop(signalled + kSnapshotEndsBy);
    spdlog::info("stopped");
  }

 private:
  const Options options_;
  CredentialFiles& credential_files_;
  metrics::Registry registry_;
  engine::Engine engine_;
  transport::Dispatcher dispatcher_;
  std::unique_ptr<transport::GrpcServer> grpc_;
  std::unique_ptr<transport::HttpServer> http_;
  std::unique_ptr<transport::HttpServer> metrics_;
};

}  // namespace

absl::Status Run(const Options& options, CredentialFiles& credential_files) {
  const Signals signals;
  RETURN_IF_ERROR(CheckAddressSpace(options.transport.threads));
  RaiseDescriptorLimit();
  ASSIGN_OR_RETURN(auto store, options.open_store());

  Server& server = *new Server(options, credential_files, std::move(store));
  RETURN_IF_ERROR(server.Start());
  RETURN_IF_ERROR(server.ServeUntilSignalled(signals));
  server.Stop();
  return absl::OkStatus();
}

}  // namespace mutuals::daemon
