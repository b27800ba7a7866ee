#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "server/base/resources.h"
#include "server/cli/access_flags.h"
#include "server/cli/commands/commands.h"
#include "server/cli/logging.h"
#include "server/cli/store_flags.h"
#include "server/metrics/exposer.h"
#include "server/metrics/process.h"
#include "server/rpc/server.h"

namespace mutuals::cli {
namespace {

using namespace std::chrono_literals;

// Docker allows ten seconds between SIGTERM and SIGKILL. These count from the signal.
constexpr auto kCallsEndBy = 2s;
constexpr auto kSnapshotEndsBy = 7s;
constexpr auto kProcessEndsBy = 9s;

struct Settings {
  rpc::Options rpc;
  engine::Options engine;
  std::string metrics_address = "127.0.0.1:9464";
  LogFormat log_format = LogFormat::kText;
};

// Blocks the stop signals, in the threads that are started later too, so that Wait gets them.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Whether one came within a twentieth of a second.
  bool Wait() const {
    const timespec timeout = {.tv_nsec = std::chrono::nanoseconds(50ms).count()};
    return sigtimedwait(&signals_, nullptr, &timeout) > 0;
  }

 private:
  sigset_t signals_;
};

// The graph's arrays reserve address space for the most nodes that there can be.
absl::Status CheckAddressSpace(size_t threads) {
  const uint64_t needed_gib = 512 + 32 * threads;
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

absl::Status Run(const CommandLine& line, const Settings& settings, StoreFlags& store_flags) {
  const StopSignals stop;
  // A closed socket or a file size limit should fail one operation, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  StartLogging(settings.log_format);

  metrics::Registry registry;
  metrics::AddProcessSeries(registry);
  ASSIGN_OR_RETURN(auto store, store_flags.Open());
  engine::Engine engine(settings.engine, std::move(store), registry);
  ASSIGN_OR_RETURN(const auto server, rpc::Server::Start(settings.rpc, engine, registry));
  ASSIGN_OR_RETURN(const auto exposer, metrics::Expose(registry, settings.metrics_address));
  LogGrpcErrors();
  spdlog::info("Mutuals {} is listening on {}, with metrics on {}", MUTUALS_VERSION,
               server->address(), settings.metrics_address);
  spdlog::info("keeping a {} graph {}; threads: {}; memory limit: {} MiB",
               settings.engine.kind == graph::Kind::kFollows ? "follows" : "friends",
               store_flags.description(), settings.rpc.threads,
               settings.engine.memory_limit_bytes >> 20);

  engine.Start();
  while (engine.committer().failure().ok() && !stop.Wait()) server->Tend();
  // Neither exit unwinds: freeing a large graph and stopping the metrics server take seconds.
  if (const absl::Status failure = engine.committer().failure(); !failure.ok()) {
    std::_Exit(line.Finish(failure));
  }

  const auto signalled = engine::Clock::now();
  spdlog::info("stopping");
  ExitAfter(kProcessEndsBy);
  engine.board().Close();
  server->Stop(kCallsEndBy);
  engine.Stop(signalled + kSnapshotEndsBy);
  spdlog::info("stopped");
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace

absl::Status Serve(CommandLine& line) {
  const Allowance allowance = FindAllowance();
  Settings settings;
  settings.rpc.threads = allowance.cores;
  // The rest is for requests in flight, a growing id table and what snapshots keep alive.
  settings.engine.memory_limit_bytes = allowance.memory_bytes / 5 * 4 >> 20 << 20;
  bool follows = false;

  line.Text("--listen", "HOST:PORT", settings.rpc.address, "Where to serve gRPC");
  line.Text("--metrics-listen", "HOST:PORT", settings.metrics_address, "Where to serve /metrics");
  line.Switch("--follows", follows, "Edges are follows, which have a direction, not friendships");
  StoreFlags store_flags(line, StoreFlags::InMemory::kOffered);
  const AccessFlags access_flags(line);

  line.Group("Tuning");
  line.Number("--threads", settings.rpc.threads, 1, 1024,
              "Cores to use; follows the CPU quota by default");
  line.Bytes("--memory-limit", settings.engine.memory_limit_bytes,
             "Refuse growth past this; 80% of the cgroup's or the machine's by default");
  line.Number("--queue-limit", settings.rpc.queue_limit, 1, 1'000'000,
              "Calls that may wait in each lane before more are refused");
  line.Number("--stream-stall-timeout", settings.rpc.stream_stall_seconds, 0.1, 86400.0,
              "Seconds that a stream may wait for its client");
  line.Bytes("--snapshot-log-bytes", settings.engine.snapshot_log_bytes,
             "Snapshot once the log is this large; follows the graph's size by default");
  line.Number("--snapshot-interval", settings.engine.snapshot_interval_seconds, 0.1, 1e9,
              "Seconds after which a snapshot is renewed, if anything was written");
  line.Number("--max-staleness", settings.engine.max_staleness_seconds, 0.5, 1e9,
              "Seconds that a replica serves while out of touch with PostgreSQL");

  line.Group("Logging");
  line.Choice("--log-format", settings.log_format,
              {{"text", LogFormat::kText}, {"json", LogFormat::kJson}},
              "How to write the log on stderr");
  line.Number("--slow-query-ms", settings.rpc.slow_query_ms, 0.0, 1e9,
              "Log reads that take longer; 0 logs none");
  RETURN_IF_ERROR(line.Parse());

  if (follows) settings.engine.kind = graph::Kind::kFollows;
  RETURN_IF_ERROR(CheckAddressSpace(settings.rpc.threads));
  RETURN_IF_ERROR(access_flags.ApplyTo(settings.rpc));
  return Run(line, settings, store_flags);
}

}  // namespace mutuals::cli
