#include <algorithm>
#include <functional>

#include "server/base/interrupts.h"
#include "server/base/limits.h"
#include "server/cli/bench_report.h"
#include "server/cli/commands/commands.h"
#include "server/cli/connection_flags.h"
#include "server/cli/read_flags.h"
#include "server/loadgen/driver.h"
#include "server/loadgen/scratch_nodes.h"
#include "server/loadgen/viewers.h"

namespace mutuals::cli {
namespace {

// High enough that the schedule, and not the ceiling, sets the pace.
constexpr uint32_t kFixedRateConcurrency = 1'000;

struct BenchFlags {
  void Bind(CommandLine& line);

  loadgen::Pace pace{.concurrency = 0};
  loadgen::Mix mix;
  SuggestFlags suggest;
  loadgen::Draw draw = loadgen::Draw::kUniform;
  uint32_t hub_count = 10;
  std::vector<std::string> viewers;
  bool write_real_nodes = false;
  bool json = false;
};

void BenchFlags::Bind(CommandLine& line) {
  line.Number("--duration", pace.seconds, 0.01, 1e6, "Seconds to measure for");
  line.Number("--warmup", pace.warmup_seconds, 0, 1e6, "Seconds of load before that");
  line.Number("--rate", pace.rate, 0.001, 1e7,
              "Send this many calls a second, and count latency from when each was due. Without "
              "it, each reply sends the next call");
  line.Number("--concurrency", pace.concurrency, 1, 100'000,
              fmt::format("Calls in flight (default: {}, or up to {} with --rate)",
                          loadgen::Pace().concurrency, kFixedRateConcurrency));
  line.Number("--connections", pace.connections, 1, 256,
              "Connections to spread them over, each with its own thread");
  line.Number("--seed", pace.seed, 0, UINT32_MAX, "Seeds the choice of viewers and edges");
  line.Switch("--json", json, "Print JSON");

  line.Group("Reads");
  line.Choice("--viewers", draw,
              {{"uniform", loadgen::Draw::kUniform},
               {"degree", loadgen::Draw::kByDegree},
               {"hubs", loadgen::Draw::kHubs}},
              "Draw viewers evenly, in proportion to degree, or from the largest");
  line.Number("--hubs", hub_count, 1, 100'000, "How many of the largest nodes count as hubs");
  line.Repeated("--viewer", "ID", viewers, "Ask for this node instead");
  line.RequireUtf8("--viewer");
  line.Number("--batch-size", mix.batch_size, 1, limits::kRequestsPerBatch,
              "Viewers in each call; more than 1 uses BatchSuggestFriends");
  suggest.Bind(line, "--seed-node");

  line.Group("Writes");
  line.Number("--write-fraction", mix.write_fraction, 0, 1,
              "The share of calls that add or remove edges. These join nodes of the benchmark's "
              "own, which it deletes afterwards");
  line.Number("--write-size", mix.edges_per_write, 1, limits::kChangesPerWrite,
              "Edges in each write");
  line.Switch("--write-real-nodes", write_real_nodes,
              "Add and remove edges between viewers instead. This damages the graph for good: for "
              "throwaway servers only");
  line.Footer(
      "Examples:\n"
      "  mutuals bench --viewers degree --concurrency 64\n"
      "  mutuals bench --rate 5000 --write-fraction 0.1 --json");
}

absl::Status ResolveConcurrency(loadgen::Pace& pace) {
  if (pace.concurrency == 0) {
    const uint32_t usual = pace.rate > 0 ? kFixedRateConcurrency : loadgen::Pace().concurrency;
    pace.concurrency = std::max(usual, pace.connections);
  }
  if (pace.concurrency < pace.connections) {
    return UsageError("--concurrency must be at least --connections");
  }
  return absl::OkStatus();
}

// Some failures are a finding. Nothing but failures means that nothing was measured.
absl::Status RequireSuccess(std::string_view kind, const loadgen::Outcomes& outcomes) {
  if (outcomes.by_code.contains(Code::kOk)) return absl::OkStatus();
  return Annotate(fmt::format("every {} failed", kind), outcomes.first_failure);
}

}  // namespace

absl::Status Bench(CommandLine& line) {
  BenchFlags flags;
  flags.Bind(line);
  ASSIGN_OR_RETURN(const client::Client client,
                   ParseAndConnect(line, {.transparent_retries = false}));
  RETURN_IF_ERROR(ResolveConcurrency(flags.pace));

  const loadgen::ScratchNodes scratch;
  loadgen::Mix& mix = flags.mix;
  ASSIGN_OR_RETURN(mix.suggest, flags.suggest.ToRequest());
  if (flags.viewers.empty() && (mix.write_fraction < 1 || flags.write_real_nodes)) {
    ASSIGN_OR_RETURN(flags.viewers, loadgen::DrawViewers(client, flags.draw, flags.hub_count,
                                                         scratch.prefix(), flags.pace.seed));
  }
  mix.viewers = flags.viewers;
  mix.endpoints = flags.write_real_nodes ? flags.viewers : scratch.ids();
  if (std::ranges::adjacent_find(mix.endpoints, std::not_equal_to()) == mix.endpoints.end()) {
    return UsageError("--write-real-nodes needs at least two different viewers");
  }

  const std::atomic<bool>& interrupted = CatchInterrupts();
  ASSIGN_OR_RETURN(const loadgen::Results results,
                   mix.write_fraction > 0 && !flags.write_real_nodes
                       ? scratch.DriveAndDelete(client, mix, flags.pace, interrupted)
                       : loadgen::Drive(client, mix, flags.pace, interrupted));
  PrintBenchReport(results, mix, flags.json);
  if (interrupted) return absl::CancelledError("interrupted");
  RETURN_IF_ERROR(RequireSuccess("read", results.reads));
  return RequireSuccess("write", results.writes);
}

}  // namespace mutuals::cli
