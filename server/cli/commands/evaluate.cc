#include <chrono>
#include <functional>
#include <future>
#include <limits>
#include <optional>
#include <vector>

#include "server/base/limits.h"
#include "server/base/resources.h"
#include "server/base/thread_pool.h"
#include "server/cli/commands/commands.h"
#include "server/cli/evaluate_file.h"
#include "server/cli/evaluate_report.h"
#include "server/cli/file_flags.h"
#include "server/cli/output.h"
#include "server/cli/progress.h"

namespace mutuals::cli {
namespace {

constexpr uint32_t kMaxRuns = 1000;

std::vector<evaluate::Trial> RunTrials(const evaluate::EdgeList& list,
                                       evaluate::TrialOptions options, uint32_t runs) {
  // This thread stays free to show the progress.
  ThreadPool pool("evaluate", FindAllowance().cores);
  evaluate::Job job(pool.size() + 1, std::bind_front(&ThreadPool::ParallelFor, &pool));
  std::vector<evaluate::Trial> trials;
  for (; trials.size() < runs; ++options.seed) {
    Progress progress(fmt::format("Run {} of {}: ranked", trials.size() + 1, runs), "page");
    auto trial = pool.Submit([&] { return RunTrial(list, options, job); });
    while (trial.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
      progress.Update(job.queries());
    }
    trials.push_back(trial.get());
  }
  return trials;
}

}  // namespace

absl::Status Evaluate(CommandLine& line) {
  constexpr uint32_t kLargest = std::numeric_limits<uint32_t>::max();
  std::string path;
  bool follows = false;
  std::optional<std::string> groups_path;
  uint32_t runs = 1;
  evaluate::TrialOptions options = {.k = limits::kDefaultSuggestions, .sample = 100'000};
  bool json = false;
  InputFlags input;
  line.Positional("FILE", path, "A list of edges, as `mutuals import` reads; - for standard input");
  line.Switch("--follows", follows, "The edges are follows, not friendships");
  line.Text("--groups", "FILE", groups_path,
            "A list of memberships, headed node,group or the like");
  line.Number("--k", options.k, 1, limits::kSuggestions, "How many suggestions a viewer gets");
  line.Number("--runs", runs, 1, kMaxRuns, "Repeat with further seeds, for a mean and a spread");
  line.Number("--seed", options.seed, 0, kLargest, "Picks the edges that are hidden");
  line.Number("--sample", options.sample, 1, kLargest,
              "Measure on at most this many viewers, and as many hidden edges");
  line.Switch("--json", json, "Print JSON");
  input.Bind(line);
  line.Footer(
      "Hides a tenth of the edges, and measures how well each scorer finds them again. It hides\n"
      "the latest if the file has times, or --time-column names any numbers that order the edges.\n"
      "It needs no server, and ranks with the code that one would.\n\n"
      "Example: mutuals evaluate friends.csv --time-column created_at");
  RETURN_IF_ERROR(line.Parse());

  ASSIGN_OR_RETURN(edgelist::ReadOptions reading, input.ToOptions());
  reading.directed = follows;
  ASSIGN_OR_RETURN(evaluate::EdgeList list, ReadEdgeList(path, groups_path, reading));
  if (list.edges.size() < evaluate::kMinEdges) {
    return Error(Code::kInvalidArgument, "{} has {}, and an evaluation needs at least {}",
                 Printable(path), Counted(list.edges.size(), "edge"), evaluate::kMinEdges);
  }
  if (list.times.empty() || !evaluate::HasLatestEdges(list)) {
    if (!reading.time_column.empty()) {
      return Error(Code::kInvalidArgument,
                   "too many edges share one time, or have none, to tell which came last; leave "
                   "out --time-column");
    }
    list.times.clear();
  }

  const std::vector<evaluate::Trial> trials = RunTrials(list, options, runs);
  (json ? PrintAsJson : PrintAsText)({list, trials, options.k});
  return absl::OkStatus();
}

}  // namespace mutuals::cli
