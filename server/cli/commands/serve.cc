#include <absl/strings/str_split.h>

#include <cstdlib>

#include "server/base/resources.h"
#include "server/cli/access_flags.h"
#include "server/cli/commands/commands.h"
#include "server/cli/logging.h"
#include "server/cli/store_flags.h"
#include "server/daemon/daemon.h"

namespace mutuals::cli {

absl::Status Serve(CommandLine& line) {
  const Allowance allowance = FindAllowance();
  daemon::Options options;
  options.transport.threads = allowance.cores;
  // The rest is for requests in flight, a growing id table and what snapshots keep alive.
  options.engine.memory_limit_bytes = allowance.memory_bytes / 5 * 4 >> 20 << 20;
  std::string http_hosts;
  bool follows = false;
  LogFormat log_format = LogFormat::kText;

  line.Text("--listen", "HOST:PORT", options.transport.address, "Where to serve gRPC");
  line.Text("--http-listen", "HOST:PORT", options.transport.http_address,
            "Where to serve HTTP and JSON; off by default");
  line.Text("--http-hosts", "A,B", http_hosts,
            "Names, besides localhost, by which HTTP may be called with no token or TLS");
  line.Text("--metrics-listen", "HOST:PORT", options.metrics_address, "Where to serve /metrics");
  line.Switch("--follows", follows, "Edges are follows, which have a direction, not friendships");
  StoreFlags store_flags(line, StoreFlags::InMemory::kOffered);
  const AccessFlags access_flags(line);

  line.Group("Tuning");
  line.Number("--threads", options.transport.threads, 1, 1024,
              "Cores to use; follows the CPU quota by default");
  line.Bytes("--memory-limit", options.engine.memory_limit_bytes,
             "Refuse growth past this; 80% of the cgroup's or the machine's by default");
  line.Number("--queue-limit", options.transport.queue_limit, 1, 1'000'000,
              "Calls that may wait in each thread pool before more are refused");
  line.Number("--stream-stall-timeout", options.transport.stream_stall_seconds, 0.1, 86400.0,
              "Seconds that a stream may wait for its client");
  line.Number("--max-connection-age", options.transport.max_connection_age_seconds, 0.0, 604800.0,
              "Seconds after which a client is asked to connect again; 0 never asks");
  line.Bytes("--snapshot-log-bytes", options.engine.snapshot_log_bytes,
             "Snapshot once the log is this large; follows the graph's size by default");
  line.Number("--snapshot-interval", options.engine.snapshot_interval_seconds, 0.1, 1e9,
              "Seconds after which a snapshot is renewed, if anything was written");
  line.Number("--max-staleness", options.engine.max_staleness_seconds, 0.5, 1e9,
              "Seconds that a replica serves while out of touch with PostgreSQL");

  line.Group("Logging");
  BindLogFormat(line, log_format);
  line.Number("--slow-query-ms", options.transport.slow_query_ms, 0.0, 1e9,
              "Log reads that take longer; 0 logs none");
  RETURN_IF_ERROR(line.Parse());

  if (follows) options.engine.kind = graph::Kind::kFollows;
  options.transport.http_hosts =
      absl::StrSplit(http_hosts, absl::ByAnyChar(", "), absl::SkipEmpty());
  ASSIGN_OR_RETURN(const auto credential_files, access_flags.Read(options.transport));
  options.open_store = [&] { return store_flags.Open(); };
  StartLogging(log_format);
  std::_Exit(line.Finish(daemon::Run(options, *credential_files)));
}

}  // namespace mutuals::cli
