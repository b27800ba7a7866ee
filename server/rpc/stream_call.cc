#include "server/rpc/stream_call.h"

#include <spdlog/spdlog.h>

#include <future>

#include "server/base/limits.h"
#include "server/metrics/shed.h"
#include "server/rpc/handlers/stream.h"
#include "server/rpc/wire.h"

namespace mutuals::rpc {
namespace {

using engine::Clock;
using namespace std::chrono_literals;

// Once old revisions hold this much, a stream that pins one may stall only briefly.
constexpr size_t kCostlyBytes = 64 << 20;
constexpr auto kCostlyStall = 1s;
// Past this share of the memory limit, it may not go on at all.
constexpr size_t kIntolerableShare = 8;

}  // namespace

class StreamCalls::Call : public Stream {
 public:
  Call(Backend& backend, grpc::ServerContext& context, RawStream& raw)
      : backend_(backend), context_(context), raw_(raw) {}

  absl::StatusOr<bool> Receive(google::protobuf::Message& request) override {
    grpc::ByteBuffer bytes;
    if (!OnClient([&] { return raw_.Read(&bytes); })) {
      if (context_.IsCancelled()) return Gone();
      return false;
    }
    RETURN_IF_ERROR(Parse(bytes, request));
    return true;
  }

  absl::Status Send(const google::protobuf::Message& reply) override {
    grpc::ByteBuffer bytes;
    RETURN_IF_ERROR(Serialize(reply, bytes));
    return OnClient([&] { return raw_.Write(bytes); }) ? absl::OkStatus() : Gone();
  }

  engine::StateOr Pin() override {
    ASSIGN_OR_RETURN(auto state, backend_.engine.board().Latest());
    pinned_version_ = state->view->version();
    return state;
  }

  absl::StatusOr<engine::Receipt> Commit(engine::Write write) override {
    const auto outcome = std::make_shared<std::promise<absl::StatusOr<engine::Receipt>>>();
    backend_.engine.committer().Submit({std::move(write), DeadlineOf(context_),
                                        [outcome](const absl::StatusOr<engine::Receipt>& receipt) {
                                          outcome->set_value(receipt);
                                        }});
    return outcome->get_future().get();
  }

  uint64_t memory_limit_bytes() const override {
    return backend_.engine.options().memory_limit_bytes;
  }

  grpc::ServerContext& context() const { return context_; }
  uint64_t pinned_version() const { return pinned_version_; }
  Clock::duration stalled_for(Clock::time_point now) const {
    return now - std::min(now, waiting_since_.load());
  }

 private:
  template <typename Exchange>
  bool OnClient(Exchange&& exchange) {
    waiting_since_ = Clock::now();
    const bool ok = exchange();
    waiting_since_ = Clock::time_point::max();
    return ok;
  }

  absl::Status Gone() const {
    return Clock::now() >= DeadlineOf(context_) ? absl::DeadlineExceededError("the deadline passed")
                                                : absl::CancelledError("the stream was cancelled");
  }

  Backend& backend_;
  grpc::ServerContext& context_;
  RawStream& raw_;
  std::atomic<uint64_t> pinned_version_ = UINT64_MAX;
  std::atomic<Clock::time_point> waiting_since_ = Clock::time_point::max();
};

StreamCalls::StreamCalls(Backend& backend, metrics::Registry& registry)
    : backend_(backend),
      shed_for_count_(metrics::AddShedCounter(registry, "streams")),
      shed_for_stall_(metrics::AddShedCounter(registry, "stalled_stream")) {}

grpc::Status StreamCalls::Serve(Endpoint& endpoint, grpc::ServerContext& context, RawStream& raw) {
  const Clock::time_point began = Clock::now();
  endpoint.metrics.Started();
  Call call(backend_, context, raw);
  const absl::Status status = Run(endpoint.method, call);
  endpoint.metrics.Handled(status.code(), Clock::now() - began);
  return ToGrpc(status);
}

absl::Status StreamCalls::Run(const Method& method, Call& call) {
  RETURN_IF_ERROR(backend_.auth.Check(AuthorizationOf(call.context()), method.access));
  std::unique_lock lock(mutex_);
  if (open_.size() >= limits::kStreams) {
    shed_for_count_.Add();
    return Error(Code::kResourceExhausted, "overloaded: {} streams are open already; retry later",
                 limits::kStreams);
  }
  open_.push_back(&call);
  lock.unlock();
  absl::Status status = std::get<Method::StreamBody>(method.handler)(call);
  lock.lock();
  open_.remove(&call);
  return status;
}

void StreamCalls::CancelStalled() {
  const size_t retained = backend_.engine.committer().retained_bytes();
  const size_t intolerable =
      std::max(kCostlyBytes, backend_.engine.options().memory_limit_bytes / kIntolerableShare);
  const Clock::time_point now = Clock::now();

  const std::lock_guard lock(mutex_);
  // Only a pin of the oldest version is to blame. Any other gets its turn once that has gone.
  const uint64_t oldest = backend_.engine.committer().oldest_version();
  open_.remove_if([&](const Call* call) {
    const std::chrono::duration<double> stalled = call->stalled_for(now);
    const bool costly = call->pinned_version() == oldest &&
                        retained > (stalled > kCostlyStall ? kCostlyBytes : intolerable);
    if (!costly && stalled.count() <= backend_.options.stream_stall_seconds) return false;
    spdlog::warn(
        "cancelled a stream from {}: it had stalled for {:.1f} s, with {} MiB held for old "
        "revisions",
        call->context().peer(), stalled.count(), retained >> 20);
    shed_for_stall_.Add();
    call->context().TryCancel();
    return true;
  });
}

}  // namespace mutuals::rpc
