// One gRPC call of any kind, as raw bytes on a completion queue.
//
// Every method goes through gRPC's generic service, which reports a call as soon as its headers
// have come. A generated service would read and parse a request before its token was checked, on a
// network thread whatever its size, and would take a malformed message for the end of a stream.
//
// A call deletes itself, and its handler, once it has been finished and gRPC is done with it.
//
// Threading: events come on the network thread of the call's queue. Any thread may start an
// operation, with at most one read and one write under way.
#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string_view>

#include "server/base/caller.h"

namespace google::protobuf {
class Message;
}

namespace mutuals::transport {

class GrpcCall {
 public:
  class Handler {
   public:
    virtual ~Handler() = default;

    virtual void OnStart() = 0;
    // Not `ok` if the client has sent its last message, or has gone.
    virtual void OnRead(bool ok) = 0;
    virtual void OnWritten(bool /*ok*/) {}
    // The call must still be finished, unless it has been.
    virtual void OnCancelled() {}
  };

  // Gives a call its handler. If there is none, it finishes the call.
  using Router = std::function<std::unique_ptr<Handler>(GrpcCall& call)>;

  // Makes `queue` ready for calls. The arguments must outlive them.
  static void Accept(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
                     const Router& router);
  // The body of a network thread. It returns when `queue` has been shut down and drained.
  static void Serve(grpc::ServerCompletionQueue& queue);

  const std::string& path() const { return context_.method(); }
  // Empty if the call has none.
  std::string_view authorization() const;
  std::string peer() const { return context_.peer(); }
  const Caller& caller() const { return caller_; }

  void Read();
  // Of the message that was just read.
  size_t request_bytes() const { return request_.Length(); }
  // Parses and frees it. Only the API's own requests are held to having no unknown field.
  absl::Status TakeApiRequest(google::protobuf::Message& request);
  absl::Status TakeSmallRequest(google::protobuf::Message& request);

  // `bytes` is the size of `reply`, just measured.
  void SetReply(const google::protobuf::Message& reply, size_t bytes);
  void Write(const google::protobuf::Message& reply);
  // Nothing may touch the call after either of these, except on its network thread.
  void FinishWithReply();
  void Finish(const absl::Status& status);
  // Makes the operations that are under way fail. The call must still be finished.
  void Cancel() { context_.TryCancel(); }

 private:
  struct Event {
    GrpcCall* call;
    void (GrpcCall::*handle)(bool ok);
  };

  GrpcCall(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
           const Router& router);
  ~GrpcCall() = default;

  void OnArrived(bool ok);
  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnFinished(bool ok);
  void OnOver(bool ok);
  void Release();
  grpc::Slice TakeRequestBytes();

  grpc::AsyncGenericService& service_;
  grpc::ServerCompletionQueue& queue_;
  const Router& router_;

  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  Caller caller_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer reply_;
  Event arrived_{this, &GrpcCall::OnArrived};
  Event read_{this, &GrpcCall::OnRead};
  Event written_{this, &GrpcCall::OnWritten};
  Event finished_{this, &GrpcCall::OnFinished};
  Event over_{this, &GrpcCall::OnOver};
  // The last two of those always come, and one more for each read and write.
  std::atomic<int> events_awaited_ = 2;
  std::unique_ptr<Handler> handler_;
};

}  // namespace mutuals::transport
