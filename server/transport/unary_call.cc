#include "server/transport/unary_call.h"

#include <spdlog/spdlog.h>

#include "server/api/validate.h"
#include "server/base/limits.h"

namespace mutuals::transport {
namespace {

using namespace std::chrono_literals;

constexpr auto kSlowQueryLogInterval = 100ms;

// Lets a network thread spend three quarters of its time on reads, a few milliseconds at a stretch.
class InlineTimeBudget {
 public:
  bool Allows(Clock::time_point now) const { return repaid_at_ < now + 2ms; }
  void Spend(Clock::time_point began, Clock::time_point ended) {
    repaid_at_ = std::max(repaid_at_, began) + (ended - began) * 4 / 3;
  }

 private:
  Clock::time_point repaid_at_;
};

}  // namespace

UnaryCall::UnaryCall(Dispatcher& dispatcher, Endpoint& endpoint, const Caller& caller)
    : dispatcher_(dispatcher),
      endpoint_(endpoint),
      read_{.arrived = Clock::now(), .caller = &caller} {
  endpoint_.metrics.Started();
}

void UnaryCall::OnReplyGone() {
  if (large_reply_) dispatcher_.message_budget.EndReply(*this);
}

bool UnaryCall::Authorize(std::string_view authorization) {
  const absl::Status status =
      dispatcher_.credentials.Authorize(authorization, endpoint_.method.access);
  if (!status.ok()) Finish(status);
  return status.ok();
}

void UnaryCall::Start(size_t request_bytes) {
  wire_bytes_ = request_bytes;
  if (request_bytes <= MessageBudget::kThreshold) return Dispatch(/*on_network_thread=*/true);
  if (absl::Status status = HoldRequest(request_bytes); !status.ok()) return Finish(status);
  MoveTo(dispatcher_.intake, [this] { Dispatch(/*on_network_thread=*/false); });
}

void UnaryCall::Dispatch(bool on_network_thread) {
  request_ = endpoint_.method.request->New(&arena_);
  absl::Status status = TakeRequest(*request_);
  // Long strings live outside the arena.
  if (status.ok()) status = HoldRequest(arena_.SpaceAllocated() + wire_bytes_);
  if (status.ok()) {
    const auto* write = std::get_if<api::Method::WriteSteps>(&endpoint_.method.handler);
    status = write != nullptr ? StartWrite(*write) : StartRead(on_network_thread);
  }
  if (!status.ok()) Finish(status);
}

absl::Status UnaryCall::StartWrite(const api::Method::WriteSteps& steps) {
  ASSIGN_OR_RETURN(engine::Write write, steps.translate(*request_));
  // Freed here rather than on the engine's thread, which is what limits a bulk load.
  FreeMessages();
  reply_ = endpoint_.method.reply->New(&arena_);
  dispatcher_.service.engine.Write({std::move(write), read_.caller->deadline,
                                    [this, &steps](const absl::StatusOr<engine::Receipt>& receipt) {
                                      if (receipt.ok()) steps.acknowledge(*receipt, *reply_);
                                      Finish(receipt.status());
                                    }});
  return absl::OkStatus();
}

absl::Status UnaryCall::StartRead(bool on_network_thread) {
  reply_ = endpoint_.method.reply->New(&arena_);
  RETURN_IF_ERROR(read_steps().validate(*request_, read_.min_revision));
  thread_local InlineTimeBudget budget;
  if (on_network_thread && dispatcher_.expensive.has_backlog()) {
    costly_key_ = CostlyReads::KeyOf(*request_, read_.arrived);
  }
  if (costly_key_ && dispatcher_.costly_reads.Has(*costly_key_)) {
    AnswerInPool(Effort::kExpensive);
  } else if (!on_network_thread) {
    Answer(Effort::kOrdinary);
  } else if (const auto began = Clock::now();
             budget.Allows(began) && !dispatcher_.ordinary.has_backlog()) {
    Answer(Effort::kOrdinary);
    budget.Spend(began, Clock::now());
  } else {
    AnswerInPool(Effort::kOrdinary);
  }
  return absl::OkStatus();
}

// The state is taken, and checked against `min_revision`, only now. So a call in a queue holds on
// to no old state, and is never answered from a graph that was reloaded without the write it names.
void UnaryCall::Answer(Effort effort) {
  engine::Engine& engine = dispatcher_.service.engine;
  const absl::StatusOr<engine::StatePtr> state = engine.Read(read_);
  if (!state.ok()) return Finish(state.status());
  if (*state == nullptr) {
    return engine.Await(read_, [this, effort](const absl::Status& status) {
      status.ok() ? AnswerInPool(effort) : Finish(status);
    });
  }
  const std::optional<absl::Status> status =
      RunRead(dispatcher_, effort, **state, *read_.caller,
              [this](api::Read& read) { return read_steps().answer(*request_, read, *reply_); });
  if (status) return Finish(*status);
  if (effort == Effort::kExpensive) return Finish(read_.caller->status());
  reply_->Clear();
  if (costly_key_) dispatcher_.costly_reads.Add(*costly_key_);
  AnswerInPool(Effort::kExpensive);
}

void UnaryCall::AnswerInPool(Effort effort) {
  MoveTo(effort == Effort::kOrdinary ? dispatcher_.ordinary : dispatcher_.expensive,
         [this, effort] { Answer(effort); });
}

template <typename Step>
void UnaryCall::MoveTo(BoundedThreadPool& pool, Step step) {
  const bool posted = pool.TryPost([this, step] {
    const absl::Status status = read_.caller->status();
    status.ok() ? step() : Finish(status);
  });
  if (posted) return;
  Finish(absl::ResourceExhaustedError("overloaded: too many calls are waiting; retry later"));
}

void UnaryCall::Finish(absl::Status status) {
  if (status.ok()) status = EncodeReply();
  const Clock::time_point now = Clock::now();
  endpoint_.metrics.Handled(status.code(), now - read_.arrived);
  LogIfSlow(status, now);
  FreeMessages();
  Send(status);
}

absl::Status UnaryCall::HoldRequest(size_t bytes) {
  return dispatcher_.message_budget.ResizeRequest(held_bytes_, bytes);
}

absl::Status UnaryCall::EncodeReply() {
  const size_t bytes = reply_->ByteSizeLong();
  if (bytes > limits::kReplyBytes) return api::ReplyTooLarge();
  if (const size_t kept = KeepReply(*reply_, bytes); kept > MessageBudget::kThreshold) {
    RETURN_IF_ERROR(dispatcher_.message_budget.BeginReply(*this, kept));
    large_reply_ = true;
  }
  return absl::OkStatus();
}

// Small ones are left to the destructor, so that the caller does not wait for them.
void UnaryCall::FreeMessages() {
  if (arena_.SpaceAllocated() > MessageBudget::kThreshold) arena_.Reset();
  HoldRequest(0).IgnoreError();
}

// It names no node, so that deleting one leaves nothing behind in logs.
void UnaryCall::LogIfSlow(const absl::Status& status, Clock::time_point now) {
  const std::chrono::duration<double, std::milli> took = now - read_.arrived;
  const double threshold = dispatcher_.options.slow_query_ms;
  if (threshold == 0 || took.count() < threshold ||
      endpoint_.method.access == api::Access::kWrite ||
      now - dispatcher_.last_slow_query.load() < kSlowQueryLogInterval) {
    return;
  }
  dispatcher_.last_slow_query = now;
  spdlog::warn("slow query: {} from {} took {:.1f} ms and ended {}", endpoint_.method.name, peer(),
               took.count(), absl::StatusCodeToString(status.code()));
}

const api::Method::ReadSteps& UnaryCall::read_steps() const {
  return std::get<api::Method::ReadSteps>(endpoint_.method.handler);
}

google::protobuf::ArenaOptions UnaryCall::ArenaOptions() {
  google::protobuf::ArenaOptions options;
  options.initial_block = first_block_.data();
  options.initial_block_size = first_block_.size();
  options.start_block_size = first_block_.size();
  options.max_block_size = 256 << 10;
  return options;
}

}  // namespace mutuals::transport
