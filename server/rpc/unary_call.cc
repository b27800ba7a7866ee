#include "server/rpc/unary_call.h"

#include <grpcpp/support/async_unary_call.h>
#include <spdlog/spdlog.h>

#include <array>
#include <atomic>

#include "server/rpc/read_runner.h"
#include "server/rpc/wire.h"

namespace mutuals::rpc {
namespace {

using engine::Clock;
using namespace std::chrono_literals;

// Calls that one queue can take in for one method before its thread gets round to them.
constexpr int kCallsAwaited = 8;
constexpr auto kSlowQueryLogInterval = 100ms;

absl::Status Overloaded() {
  return absl::ResourceExhaustedError("overloaded: too many calls are waiting; retry later");
}

// Lets a network thread spend three quarters of its time on reads, a few milliseconds at a stretch.
class InlineRation {
 public:
  bool Allows(Clock::time_point now) const { return repaid_at_ < now + 2ms; }
  void Spend(Clock::time_point began, Clock::time_point ended) {
    repaid_at_ = std::max(repaid_at_, began) + (ended - began) * 4 / 3;
  }

 private:
  Clock::time_point repaid_at_;
};

// Deletes itself once gRPC has reported both that its reply has gone and that it is over.
class UnaryCall {
 public:
  struct Event {
    UnaryCall* call;
    void (UnaryCall::*handle)(bool ok);
  };

  UnaryCall(Backend& backend, Service& service, Endpoint& endpoint,
            grpc::ServerCompletionQueue& queue)
      : backend_(backend), service_(service), endpoint_(endpoint), queue_(queue) {
    context_.AsyncNotifyWhenDone(&over_);
    service.RequestAsyncUnary(endpoint.index, &context_, &bytes_, &responder_, &queue, &queue,
                              &arrived_);
  }
  ~UnaryCall() {
    if (large_reply_) backend_.large_messages.EndReply(context_);
  }

 private:
  void OnArrived(bool ok) {
    // A call that never began has no further events.
    if (!ok) return delete this;
    began_ = Clock::now();
    deadline_ = DeadlineOf(context_);
    endpoint_.metrics.Started();
    Admit();
    // Only now, so that the caller does not wait for it.
    new UnaryCall(backend_, service_, endpoint_, queue_);
  }

  void OnOver(bool /*ok*/) {
    cancelled_.store(context_.IsCancelled(), std::memory_order_relaxed);
    OnSent(true);
  }

  // Both events come from one queue, and so on one thread.
  void OnSent(bool /*ok*/) {
    if (--events_awaited_ == 0) delete this;
  }

  void Admit() {
    if (backend_.auth.enabled()) {
      const absl::Status status =
          backend_.auth.Check(AuthorizationOf(context_), endpoint_.method.access);
      if (!status.ok()) return Finish(status);
    }
    if (bytes_.Length() <= LargeMessages::kThreshold) return Dispatch(/*on_network_thread=*/true);
    if (absl::Status status = Hold(bytes_.Length()); !status.ok()) return Finish(status);
    MoveTo(backend_.intake, [this] { Dispatch(/*on_network_thread=*/false); });
  }

  void Dispatch(bool on_network_thread) {
    request_ = endpoint_.method.request->New(&arena_);
    const size_t wire_bytes = bytes_.Length();
    absl::Status status = Parse(bytes_, *request_);
    // Long strings live outside the arena.
    if (status.ok()) status = Hold(arena_.SpaceAllocated() + wire_bytes);
    if (status.ok()) {
      const auto* write = std::get_if<Method::WriteSteps>(&endpoint_.method.handler);
      status = write != nullptr ? StartWrite(*write) : StartRead(on_network_thread);
    }
    if (!status.ok()) Finish(status);
  }

  absl::Status StartWrite(const Method::WriteSteps& steps) {
    ASSIGN_OR_RETURN(engine::Write write, steps.translate(*request_));
    // Freed here rather than on the engine's thread, which is what limits a bulk load.
    FreeMessages();
    reply_ = endpoint_.method.reply->New(&arena_);
    backend_.engine.committer().Submit(
        {std::move(write), deadline_,
         [this, &steps](const absl::StatusOr<engine::Receipt>& receipt) {
           if (receipt.ok()) steps.acknowledge(*receipt, *reply_);
           Finish(receipt.status());
         }});
    return absl::OkStatus();
  }

  absl::Status StartRead(bool on_network_thread) {
    reply_ = endpoint_.method.reply->New(&arena_);
    MinRevision min_revision;
    RETURN_IF_ERROR(read_steps().validate(*request_, min_revision));
    if (min_revision.get()) {
      ASSIGN_OR_RETURN(const bool reached, backend_.engine.board().Reached(*min_revision.get()));
      if (!reached) return AwaitRevision(*min_revision.get());
    }
    thread_local InlineRation ration;
    if (!on_network_thread) {
      RunRead(Effort::kOrdinary);
    } else if (const auto began = began_;
               ration.Allows(began) && !backend_.ordinary.has_backlog()) {
      RunRead(Effort::kOrdinary);
      ration.Spend(began, Clock::now());
    } else {
      MoveTo(backend_.ordinary, [this] { RunRead(Effort::kOrdinary); });
    }
    return absl::OkStatus();
  }

  absl::Status AwaitRevision(engine::Revision revision) {
    backend_.engine.board().Await(revision, [this](const absl::Status& status) {
      if (!status.ok()) return Finish(status);
      MoveTo(backend_.ordinary, [this] { RunRead(Effort::kOrdinary); });
    });
    return absl::OkStatus();
  }

  // The state is taken only now, so that a call in a queue holds on to no old revision.
  void RunRead(Effort effort) {
    const engine::StateOr state = backend_.engine.board().Latest();
    if (!state.ok()) return Finish(state.status());
    const std::optional<absl::Status> status = rpc::RunRead(
        backend_, effort, **state, [this] { return CallerStatus().ok(); },
        [this](Read& read) { return read_steps().answer(*request_, read, *reply_); });
    if (status) return Finish(*status);
    if (effort == Effort::kExpensive) return Finish(CallerStatus());
    reply_->Clear();
    MoveTo(backend_.expensive, [this] { RunRead(Effort::kExpensive); });
  }

  template <typename Step>
  void MoveTo(Lane& lane, Step step) {
    const bool posted = lane.TryPost([this, step] {
      const absl::Status status = CallerStatus();
      status.ok() ? step() : Finish(status);
    });
    if (!posted) Finish(Overloaded());
  }

  // Not OK once nobody is waiting for the answer.
  absl::Status CallerStatus() const {
    if (deadline_ != Clock::time_point::max() && Clock::now() >= deadline_) {
      return absl::DeadlineExceededError("the deadline passed");
    }
    return cancelled_.load(std::memory_order_relaxed) ? absl::CancelledError() : absl::OkStatus();
  }

  absl::Status Hold(size_t bytes) {
    return backend_.large_messages.ResizeRequest(request_bytes_, bytes);
  }

  // Small ones are left to the destructor, so that the caller does not wait for them.
  void FreeMessages() {
    if (arena_.SpaceAllocated() > LargeMessages::kThreshold) arena_.Reset();
    Hold(0).IgnoreError();
  }

  // Nothing may touch the call afterwards, except on its own network thread.
  void Finish(absl::Status status) {
    if (status.ok()) status = Serialize(*reply_, bytes_);
    if (status.ok() && bytes_.Length() > LargeMessages::kThreshold) {
      status = backend_.large_messages.BeginReply(context_, bytes_.Length());
      large_reply_ = status.ok();
    }
    const Clock::time_point now = Clock::now();
    endpoint_.metrics.Handled(status.code(), now - began_);
    LogIfSlow(status, now);
    FreeMessages();
    if (status.ok()) return responder_.Finish(bytes_, grpc::Status::OK, &sent_);
    bytes_.Clear();
    responder_.FinishWithError(ToGrpc(status), &sent_);
  }

  // It names no node, so that deleting one leaves nothing behind in logs.
  void LogIfSlow(const absl::Status& status, Clock::time_point now) {
    const std::chrono::duration<double, std::milli> took = now - began_;
    const double threshold = backend_.options.slow_query_ms;
    if (threshold == 0 || took.count() < threshold || endpoint_.method.access != Access::kRead ||
        now - backend_.last_slow_query.load() < kSlowQueryLogInterval) {
      return;
    }
    backend_.last_slow_query = now;
    spdlog::warn("slow query: {} from {} took {:.1f} ms and ended {}", endpoint_.method.name,
                 context_.peer(), took.count(), absl::StatusCodeToString(status.code()));
  }

  const Method::ReadSteps& read_steps() const {
    return std::get<Method::ReadSteps>(endpoint_.method.handler);
  }

  google::protobuf::ArenaOptions ArenaOptions() {
    google::protobuf::ArenaOptions options;
    options.initial_block = first_block_.data();
    options.initial_block_size = first_block_.size();
    options.start_block_size = first_block_.size();
    options.max_block_size = 256 << 10;
    return options;
  }

  Backend& backend_;
  Service& service_;
  Endpoint& endpoint_;
  grpc::ServerCompletionQueue& queue_;

  grpc::ServerContext context_;
  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> responder_{&context_};
  Event arrived_{this, &UnaryCall::OnArrived};
  Event sent_{this, &UnaryCall::OnSent};
  Event over_{this, &UnaryCall::OnOver};
  int events_awaited_ = 2;

  // The request, and later the reply.
  grpc::ByteBuffer bytes_;
  size_t request_bytes_ = 0;
  bool large_reply_ = false;
  // Enough for a page of ten suggestions.
  alignas(8) std::array<char, 3072> first_block_;
  google::protobuf::Arena arena_{ArenaOptions()};
  Method::Message* request_ = nullptr;
  Method::Message* reply_ = nullptr;

  Clock::time_point began_;
  Clock::time_point deadline_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace

void AcceptUnaryCalls(Backend& backend, Service& service, Endpoint& endpoint,
                      grpc::ServerCompletionQueue& queue) {
  for (int i = 0; i < kCallsAwaited; ++i) new UnaryCall(backend, service, endpoint, queue);
}

void ServeUnaryCalls(grpc::ServerCompletionQueue& queue) {
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
    const UnaryCall::Event event = *static_cast<UnaryCall::Event*>(tag);
    (event.call->*event.handle)(ok);
  }
}

}  // namespace mutuals::rpc
