#include "server/rpc/large_messages.h"

#include <grpcpp/server_context.h>

#include "server/base/limits.h"
#include "server/metrics/shed.h"

namespace mutuals::rpc {
namespace {

constexpr std::chrono::duration<double> kPatienceWhenShort = std::chrono::seconds(1);

absl::Status NoRoom(std::string_view what) {
  return Error(Code::kResourceExhausted, "overloaded: too many large {} are in flight; retry later",
               what);
}

}  // namespace

LargeMessages::LargeMessages(metrics::Registry& registry)
    : shed_for_bytes_(metrics::AddShedCounter(registry, "bytes_in_flight")),
      shed_for_stall_(metrics::AddShedCounter(registry, "stalled_reply")) {}

absl::Status LargeMessages::ResizeRequest(size_t& held, size_t bytes) {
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

absl::Status LargeMessages::BeginReply(grpc::ServerContext& context, size_t bytes) {
  const std::lock_guard lock(mutex_);
  if (reply_bytes_ + bytes > limits::kReplyBytesInFlight) {
    shed_for_bytes_.Add();
    return NoRoom("replies");
  }
  reply_bytes_ += bytes;
  replies_[&context] = {bytes, engine::Clock::now()};
  return absl::OkStatus();
}

void LargeMessages::EndReply(grpc::ServerContext& context) {
  const std::lock_guard lock(mutex_);
  reply_bytes_ -= replies_.extract(&context).mapped().bytes;
}

void LargeMessages::CancelStalledReplies(std::chrono::duration<double> patience) {
  const std::lock_guard lock(mutex_);
  if (reply_bytes_ > limits::kReplyBytesInFlight / 2)
    patience = std::min(patience, kPatienceWhenShort);
  const engine::Clock::time_point now = engine::Clock::now();
  for (auto& [context, reply] : replies_) {
    if (now - reply.began <= patience || std::exchange(reply.cancelled, true)) continue;
    shed_for_stall_.Add();
    context->TryCancel();
  }
}

}  // namespace mutuals::rpc
