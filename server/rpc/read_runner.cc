#include "server/rpc/read_runner.h"

#include <algorithm>
#include <atomic>

namespace mutuals::rpc {
namespace {

constexpr uint64_t kOrdinaryWork = 500'000;
// Threads claim a batch's items in runs this many times shorter than an even share. That keeps
// them off each other's cache lines, and still evens out items of very different cost.
constexpr size_t kRunsPerThread = 32;

rank::Scratch& ThisThreadsScratch() {
  thread_local rank::Scratch scratch;
  return scratch;
}

void ForEachInLane(Backend& backend, const std::function<bool()>& wanted, size_t count,
                   const Read::Item& item) {
  if (count == 0) return;
  const size_t run = std::max<size_t>(1, count / backend.options.threads / kRunsPerThread);
  std::atomic<size_t> next = 0;
  std::atomic<bool> interrupted = false;
  backend.expensive.Share(count - 1, [&] {
    rank::Meter meter([&](uint64_t /*work*/) { return wanted(); });
    Worker worker = {ThisThreadsScratch(), meter};
    try {
      for (size_t start = next.fetch_add(run); start < count; start = next.fetch_add(run)) {
        for (size_t i = start; i < std::min(start + run, count); ++i) item(i, worker);
      }
    } catch (const rank::Interrupted&) {
      interrupted = true;
    }
  });
  if (interrupted) throw rank::Interrupted();
}

}  // namespace

std::optional<absl::Status> RunRead(Backend& backend, Effort effort, const engine::State& state,
                                    const std::function<bool()>& wanted,
                                    const std::function<absl::Status(Read&)>& body) {
  rank::Meter meter([effort, &wanted](uint64_t work) {
    return effort == Effort::kOrdinary ? work <= kOrdinaryWork : wanted();
  });
  Read read = {state, backend.ranking_metrics, {ThisThreadsScratch(), meter}};
  if (effort == Effort::kOrdinary) {
    read.for_each = [&read](size_t count, const Read::Item& item) {
      for (size_t i = 0; i < count; ++i) item(i, read.worker);
    };
  } else {
    read.for_each = [&](size_t count, const Read::Item& item) {
      ForEachInLane(backend, wanted, count, item);
    };
  }
  try {
    return body(read);
  } catch (const rank::Interrupted&) {
    return std::nullopt;
  }
}

}  // namespace mutuals::rpc
