// Tune. It works on a copy of the graph, on background threads, while the call's own thread
// watches the client and the server's memory.
#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <numeric>

#include "core/evaluate/trial.h"
#include "server/api/rpcs.h"
#include "server/base/resources.h"
#include "server/base/scorers.h"
#include "server/base/thread_pool.h"
#include "server/engine/tuned_model.h"

namespace mutuals::api {
namespace {

// Enough to tell apart scorers whose recall differs by a percent or two.
constexpr size_t kTestViewers = 10'000;
constexpr std::chrono::milliseconds kWatchInterval(200);

// Tuning gives way a twentieth short of the limit, so that it is never why a write is refused.
absl::Status CheckMemory(Stream& stream, uint64_t more_bytes) {
  const engine::Options& options = stream.service().engine.options();
  const uint64_t needed = (options.memory_in_use() + more_bytes) / 19 * 20;
  if (needed <= options.memory_limit_bytes) return absl::OkStatus();
  return Error(Code::kResourceExhausted,
               "cannot tune: that needs a --memory-limit of {} MiB or more", (needed >> 20) + 1);
}

absl::StatusOr<evaluate::EdgeList> CopyGraph(Stream& stream) {
  ASSIGN_OR_RETURN(const auto state, stream.Pin({}));
  if (state->view->counts().of(graph::Relation::kEdge) < evaluate::kMinEdges) {
    return Error(Code::kFailedPrecondition, "tuning needs a graph of at least {} edges",
                 evaluate::kMinEdges);
  }
  RETURN_IF_ERROR(CheckMemory(stream, evaluate::EstimateTrialBytes(*state->view)));
  return evaluate::EdgeList::CopyOf(*state->view);
}

absl::StatusOr<evaluate::Trial> RunWatched(uint64_t seed, Stream& stream, v1::TuneResponse& reply) {
  ASSIGN_OR_RETURN(const evaluate::EdgeList list, CopyGraph(stream));
  ThreadPool pool("tune", FindAllowance().cores, ThreadPool::Priority::kBackground);
  evaluate::Job job(pool.size() + 1, std::bind_front(&ThreadPool::ParallelFor, &pool));
  std::future<evaluate::Trial> trial = pool.Submit([&] {
    return RunTrial(list, {.seed = seed, .sample = kTestViewers, .score_pairs = false}, job);
  });
  const absl::Cleanup stop = [&] {
    job.Stop();
    if (trial.valid()) trial.wait();
  };
  do {
    RETURN_IF_ERROR(CheckMemory(stream, 0));
    reply.set_query_count(job.queries());
    RETURN_IF_ERROR(stream.Send(reply));
  } while (trial.wait_for(kWatchInterval) != std::future_status::ready);
  return trial.get();
}

void Describe(const evaluate::Trial& trial, v1::TuneReport& report) {
  using evaluate::kBands;
  for (const rank::Scorer scorer : rank::kScorers) {
    v1::TuneReport::Result& result = *report.add_results();
    result.set_scorer(ToApi(scorer));
    result.set_recall_at_10(trial.of(scorer).pages.recall);
  }
  for (size_t band = 0; band < kBands.size(); ++band) {
    if (trial.viewers_by_band[band] == 0) continue;
    v1::TuneReport::ViewerKind& kind = *report.add_viewer_kinds();
    kind.set_min_degree(kBands[band]);
    if (band + 1 < kBands.size()) kind.set_max_degree(kBands[band + 1] - 1);
    kind.set_viewer_count(trial.viewers_by_band[band]);
    for (int i = 0; i < report.results_size(); ++i) {
      report.mutable_results(i)->add_recall_by_kind(trial.results[i].pages.recall_by_band[band]);
    }
  }
  report.set_split(trial.by_time ? v1::TuneReport::SPLIT_TIME : v1::TuneReport::SPLIT_RANDOM);
  report.set_viewer_count(std::reduce(trial.viewers_by_band.begin(), trial.viewers_by_band.end()));
  report.set_best_formula(ToApi(BestFormula(trial)));
  report.set_chosen(ToApi(BestScorer(trial)));
}

}  // namespace

absl::Status Tune(Stream& stream) {
  v1::TuneRequest request;
  RETURN_IF_ERROR(stream.ReceiveRequest(request));
  // Two at once would need twice the memory, and one model would replace the other.
  std::atomic<bool>& tuning = stream.service().tuning;
  if (tuning.exchange(true)) return absl::AbortedError("this server is being tuned already");
  const absl::Cleanup done = [&] { tuning = false; };

  v1::TuneResponse reply;
  ASSIGN_OR_RETURN(const evaluate::Trial trial, RunWatched(request.seed(), stream, reply));
  v1::TuneReport& report = *reply.mutable_report();
  Describe(trial, report);
  const engine::stored::Model model =
      engine::ToStored(trial.ModelOf(BestScorer(trial)), BestFormula(trial));
  report.set_model(model.name());
  if (!request.dry_run()) {
    engine::Write write;
    write.InstallModel(model);
    ASSIGN_OR_RETURN(const engine::Receipt receipt, stream.Commit(std::move(write)));
    report.set_revision(receipt.revision);
  }
  return stream.Send(reply);
}

}  // namespace mutuals::api
