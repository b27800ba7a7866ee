#include "server/transport/grpc/call.h"

#include <google/protobuf/message.h>

#include "server/api/parse.h"
#include "server/base/limits.h"

namespace mutuals::transport {
namespace {

// Calls that one queue can take in before its thread gets round to them.
constexpr int kCallsAwaited = 64;

Clock::time_point DeadlineOf(const grpc::ServerContext& context) {
  constexpr std::chrono::hours kAsGoodAsNone{24 * 365};
  const auto deadline = context.deadline();
  if (deadline == decltype(deadline)::max()) return Clock::time_point::max();
  const auto left = deadline - std::chrono::system_clock::now();
  return Clock::now() + std::min<Clock::duration>(left, kAsGoodAsNone);
}

std::string_view TextOf(const grpc::Slice& slice) {
  return {reinterpret_cast<const char*>(slice.begin()), slice.size()};
}

}  // namespace

void GrpcCall::Accept(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
                      const Router& router) {
  for (int i = 0; i < kCallsAwaited; ++i) new GrpcCall(service, queue, router);
}

void GrpcCall::Serve(grpc::ServerCompletionQueue& queue) {
  void* tag = nullptr;
  for (bool ok = false; queue.Next(&tag, &ok);) {
    const Event event = *static_cast<Event*>(tag);
    (event.call->*event.handle)(ok);
  }
}

GrpcCall::GrpcCall(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
                   const Router& router)
    : service_(service), queue_(queue), router_(router) {
  context_.AsyncNotifyWhenDone(&over_);
  service.RequestCall(&context_, &stream_, &queue, &queue, &arrived_);
}

std::string_view GrpcCall::authorization() const {
  const auto& metadata = context_.client_metadata();
  const auto found = metadata.find("authorization");
  if (found == metadata.end()) return {};
  return {found->second.data(), found->second.size()};
}

void GrpcCall::Read() {
  ++events_awaited_;
  stream_.Read(&request_, &read_);
}

absl::Status GrpcCall::TakeApiRequest(google::protobuf::Message& request) {
  return api::ParseRequest(TextOf(TakeRequestBytes()), request);
}

absl::Status GrpcCall::TakeSmallRequest(google::protobuf::Message& request) {
  const grpc::Slice bytes = TakeRequestBytes();
  if (bytes.size() <= limits::kAnonymousRequestBytes &&
      request.ParseFromArray(bytes.begin(), static_cast<int>(bytes.size()))) {
    return absl::OkStatus();
  }
  return Error(Code::kInvalidArgument, "the request is not a {} of up to {} bytes",
               request.GetTypeName(), limits::kAnonymousRequestBytes);
}

void GrpcCall::SetReply(const google::protobuf::Message& reply, size_t bytes) {
  grpc::Slice slice(bytes);
  reply.SerializeWithCachedSizesToArray(const_cast<uint8_t*>(slice.begin()));
  grpc::ByteBuffer(&slice, 1).Swap(&reply_);
}

void GrpcCall::Write(const google::protobuf::Message& reply) {
  SetReply(reply, reply.ByteSizeLong());
  ++events_awaited_;
  stream_.Write(reply_, &written_);
}

void GrpcCall::FinishWithReply() {
  stream_.WriteAndFinish(reply_, grpc::WriteOptions(), grpc::Status::OK, &finished_);
}

void GrpcCall::Finish(const absl::Status& status) {
  request_.Clear();
  reply_.Clear();
  // The two libraries number their codes alike.
  stream_.Finish({static_cast<grpc::StatusCode>(status.code()), std::string(MessageOf(status))},
                 &finished_);
}

void GrpcCall::OnArrived(bool ok) {
  // A call that never began has no further events.
  if (!ok) return delete this;
  caller_.deadline = DeadlineOf(context_);
  handler_ = router_(*this);
  if (handler_) handler_->OnStart();
  new GrpcCall(service_, queue_, router_);
}

void GrpcCall::OnRead(bool ok) {
  handler_->OnRead(ok);
  Release();
}

void GrpcCall::OnWritten(bool ok) {
  handler_->OnWritten(ok);
  Release();
}

void GrpcCall::OnFinished(bool /*ok*/) { Release(); }

void GrpcCall::OnOver(bool /*ok*/) {
  if (context_.IsCancelled()) {
    caller_.cancelled.store(true, std::memory_order_relaxed);
    if (handler_) handler_->OnCancelled();
  }
  Release();
}

void GrpcCall::Release() {
  if (--events_awaited_ == 0) delete this;
}

grpc::Slice GrpcCall::TakeRequestBytes() {
  grpc::Slice bytes;
  if (!request_.TrySingleSlice(&bytes).ok()) request_.DumpToSingleSlice(&bytes);
  request_.Clear();
  return bytes;
}

}  // namespace mutuals::transport
