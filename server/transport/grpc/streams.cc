#include "server/transport/grpc/streams.h"

#include <spdlog/spdlog.h>

#include <future>
#include <thread>

#include "server/api/stream.h"
#include "server/base/limits.h"
#include "server/metrics/shed.h"

namespace mutuals::transport {
namespace {

using namespace std::chrono_literals;

// Once old revisions hold this much, a stream that pins one may stall only briefly.
constexpr size_t kCostlyBytes = 64 << 20;
constexpr auto kCostlyStall = 1s;
// Past this share of the memory limit, it may not go on at all.
constexpr size_t kIntolerableShare = 8;

// Calls `start` with a callback, and waits for what that is given.
template <typename Result, typename Start>
Result WaitFor(Start&& start) {
  const auto result = std::make_shared<std::promise<Result>>();
  std::future<Result> future = result->get_future();
  start([result](Result value) { result->set_value(std::move(value)); });
  return future.get();
}

}  // namespace

class Streams::Stream final : public GrpcCall::Handler, api::Stream {
 public:
  Stream(Streams& streams, Endpoint& endpoint, GrpcCall& call)
      : streams_(streams), endpoint_(endpoint), call_(call) {}
  // By now the thread has finished the call, which is the last that it does.
  ~Stream() override {
    if (thread_.joinable()) thread_.join();
  }

  const api::Method& method() const { return endpoint_.method; }
  GrpcCall& call() const { return call_; }
  uint64_t pinned_version() const { return pinned_version_; }
  Clock::duration stalled_for(Clock::time_point now) const {
    return now - std::min(now, waiting_since_.load());
  }

 private:
  void OnStart() override {
    endpoint_.metrics.Started();
    if (const absl::Status refusal = streams_.Admit(*this); !refusal.ok()) return Finish(refusal);
    thread_ = std::thread([this] {
      NameThread("stream");
      const absl::Status status = std::get<api::Method::StreamBody>(method().handler)(*this);
      streams_.Remove(*this);
      Finish(status);
    });
  }

  void OnRead(bool ok) override { std::exchange(on_done_, {})(ok); }
  void OnWritten(bool ok) override { std::exchange(on_done_, {})(ok); }

  absl::StatusOr<bool> Receive(google::protobuf::Message& request) override {
    if (!AwaitClient([&] { call_.Read(); })) {
      RETURN_IF_ERROR(call_.caller().status());
      return false;
    }
    RETURN_IF_ERROR(call_.TakeApiRequest(request));
    return true;
  }

  absl::Status Send(const google::protobuf::Message& reply) override {
    if (AwaitClient([&] { call_.Write(reply); })) return absl::OkStatus();
    RETURN_IF_ERROR(call_.caller().status());
    return absl::CancelledError("the stream was cancelled");
  }

  absl::StatusOr<engine::StatePtr> Pin(const engine::MinRevision& min_revision) override {
    const engine::ReadRequest request = {min_revision, began_, &call_.caller()};
    while (true) {
      ASSIGN_OR_RETURN(engine::StatePtr state, service().engine.Read(request));
      if (state) {
        pinned_version_ = state->view->version();
        return state;
      }
      RETURN_IF_ERROR(
          WaitFor<absl::Status>([&](auto done) { service().engine.Await(request, done); }));
    }
  }

  absl::StatusOr<engine::Receipt> Commit(engine::Write write) override {
    return WaitFor<absl::StatusOr<engine::Receipt>>([&](auto done) {
      service().engine.Write({std::move(write), call_.caller().deadline, done});
    });
  }

  api::Service& service() override { return streams_.dispatcher_.service; }

  // Starts a read or a write, and says whether it succeeded.
  template <typename Start>
  bool AwaitClient(Start&& start) {
    waiting_since_ = Clock::now();
    const bool ok = WaitFor<bool>([&](auto done) {
      on_done_ = done;
      start();
    });
    waiting_since_ = Clock::time_point::max();
    return ok;
  }

  void Finish(const absl::Status& status) {
    endpoint_.metrics.Handled(status.code(), Clock::now() - began_);
    call_.Finish(status);
  }

  Streams& streams_;
  Endpoint& endpoint_;
  GrpcCall& call_;
  const Clock::time_point began_ = Clock::now();
  std::function<void(bool ok)> on_done_;
  std::atomic<uint64_t> pinned_version_ = UINT64_MAX;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();
  std::thread thread_;
};

Streams::Streams(Dispatcher& dispatcher, metrics::Registry& registry)
    : dispatcher_(dispatcher),
      shed_for_count_(metrics::AddShedCounter(registry, "streams")),
      shed_for_stall_(metrics::AddShedCounter(registry, "stalled_stream")) {}

std::unique_ptr<GrpcCall::Handler> Streams::Handle(Endpoint& endpoint, GrpcCall& call) {
  return std::make_unique<Stream>(*this, endpoint, call);
}

void Streams::CancelStalled() {
  const engine::Engine& engine = dispatcher_.service.engine;
  const engine::Retention retained = engine.retention();
  const size_t intolerable =
      std::max(kCostlyBytes, engine.options().memory_limit_bytes / kIntolerableShare);
  const Clock::time_point now = Clock::now();

  const MutexLock lock(mutex_);
  open_.remove_if([&](const Stream* stream) {
    const std::chrono::duration<double> stalled = stream->stalled_for(now);
    // Only a pin of the oldest version is to blame. Any other gets its turn once that has gone.
    const bool costly = stream->pinned_version() == retained.oldest_version &&
                        retained.bytes > (stalled > kCostlyStall ? kCostlyBytes : intolerable);
    if (!costly && stalled.count() <= dispatcher_.options.stream_stall_seconds) return false;
    spdlog::warn(
        "cancelled a stream from {}: it had stalled for {:.1f} s, with {} MiB held for old "
        "revisions",
        stream->call().peer(), stalled.count(), retained.bytes >> 20);
    shed_for_stall_.Add();
    stream->call().Cancel();
    return true;
  });
}

// Each method has a bound of its own, so that callers of one cannot keep out those of another.
absl::Status Streams::Admit(Stream& stream) {
  RETURN_IF_ERROR(
      dispatcher_.credentials.Authorize(stream.call().authorization(), stream.method().access));
  const auto is_alike = [&](const Stream* other) { return &other->method() == &stream.method(); };
  const MutexLock lock(mutex_);
  if (std::cmp_greater_equal(std::ranges::count_if(open_, is_alike), limits::kStreamsPerMethod)) {
    shed_for_count_.Add();
    return Error(Code::kResourceExhausted,
                 "overloaded: {} streams of {} are open already; retry later",
                 limits::kStreamsPerMethod, stream.method().name);
  }
  open_.push_back(&stream);
  return absl::OkStatus();
}

void Streams::Remove(Stream& stream) {
  const MutexLock lock(mutex_);
  open_.remove(&stream);
}

}  // namespace mutuals::transport
