#include "server/transport/read_runner.h"

namespace mutuals::transport {
namespace {

constexpr uint64_t kOrdinaryWork = 500'000;

// Lends this thread's scratch memory, and sees to it that a large read leaves none of its own.
class ThreadScratch {
 public:
  ThreadScratch() = default;
  ThreadScratch(const ThreadScratch&) = delete;
  ~ThreadScratch() { scratch_.Trim(); }

  rank::Scratch& get() const { return scratch_; }

 private:
  static rank::Scratch& OfThisThread() {
    thread_local rank::Scratch scratch;
    return scratch;
  }

  rank::Scratch& scratch_ = OfThisThread();
};

void ForEachInParallel(BoundedThreadPool& pool, const Caller& caller, size_t count,
                       api::Read::Item item) {
  pool.ParallelFor(count, [&](size_t /*worker*/, size_t begin, size_t end) {
    if (!caller.status().ok()) throw rank::Interrupted();
    const ThreadScratch scratch;
    rank::Meter meter([&](uint64_t /*work*/) { return caller.status().ok(); });
    api::Worker worker = {scratch.get(), meter};
    for (size_t i = begin; i < end; ++i) item(i, worker);
  });
}

}  // namespace

std::optional<absl::Status> RunRead(Dispatcher& dispatcher, Effort effort,
                                    const engine::State& state, const Caller& caller,
                                    absl::FunctionRef<absl::Status(api::Read&)> body) {
  const ThreadScratch scratch;
  rank::Meter meter([effort, &caller](uint64_t work) {
    return effort == Effort::kOrdinary ? work <= kOrdinaryWork : caller.status().ok();
  });
  api::Read read = {dispatcher.service, state, {scratch.get(), meter}};
  if (effort == Effort::kOrdinary) {
    read.for_each = [&read](size_t count, api::Read::Item item) {
      for (size_t i = 0; i < count; ++i) item(i, read.worker);
    };
  } else {
    read.for_each = [&](size_t count, api::Read::Item item) {
      ForEachInParallel(dispatcher.expensive, caller, count, item);
    };
  }
  try {
    return body(read);
  } catch (const rank::Interrupted&) {
    return std::nullopt;
  }
}

}  // namespace mutuals::transport
