#include "server/transport/message_budget.h"

#include <algorithm>
#include <utility>

#include "server/base/limits.h"
#include "server/metrics/shed.h"

namespace mutuals::transport {
namespace {

constexpr std::chrono::duration<double> kPatienceWhenShort = std::chrono::seconds(1);

absl::Status NoRoom(std::string_view what) {
  return Error(Code::kResourceExhausted, "overloaded: too many large {} are in flight; retry later",
               what);
}

}  // namespace

MessageBudget::MessageBudget(metrics::Registry& registry)
    : shed_for_bytes_(metrics::AddShedCounter(registry, "bytes_in_flight")),
      shed_for_stall_(metrics::AddShedCounter(registry, "stalled_reply")) {}

absl::Status MessageBudget::ResizeRequest(size_t& held, size_t bytes) {
  if (bytes <= kThreshold) bytes = 0;
  if (bytes == held) return absl::OkStatus();
  const size_t total = request_bytes_ += bytes - held;
  if (bytes > held && total > limits::kRequestBytesInFlight) {
    request_bytes_ -= bytes - held;
    shed_for_bytes_.Add();
    return NoRoom("requests");
  }
  held = bytes;
  return absl::OkStatus();
}

absl::Status MessageBudget::BeginReply(CancellableCall& call, size_t bytes) {
  const MutexLock lock(mutex_);
  if (reply_bytes_ + bytes > limits::kReplyBytesInFlight) {
    shed_for_bytes_.Add();
    return NoRoom("replies");
  }
  reply_bytes_ += bytes;
  replies_[&call] = {bytes, Clock::now()};
  return absl::OkStatus();
}

void MessageBudget::EndReply(CancellableCall& call) {
  const MutexLock lock(mutex_);
  reply_bytes_ -= replies_.extract(&call).mapped().bytes;
}

void MessageBudget::CancelStalledReplies(std::chrono::duration<double> patience) {
  const MutexLock lock(mutex_);
  if (reply_bytes_ > limits::kReplyBytesInFlight / 2)
    patience = std::min(patience, kPatienceWhenShort);
  const Clock::time_point now = Clock::now();
  for (auto& [call, reply] : replies_) {
    if (now - reply.began <= patience || std::exchange(reply.cancelled, true)) continue;
    shed_for_stall_.Add();
    call->Cancel();
  }
}

}  // namespace mutuals::transport
