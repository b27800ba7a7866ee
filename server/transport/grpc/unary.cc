#include "server/transport/grpc/unary.h"

#include "server/api/parse.h"
#include "server/transport/unary_call.h"

namespace mutuals::transport {
namespace {

class UnaryHandler final : public GrpcCall::Handler, UnaryCall {
 public:
  UnaryHandler(Dispatcher& dispatcher, Endpoint& endpoint, GrpcCall& call)
      : UnaryCall(dispatcher, endpoint, call.caller()),
        call_(call),
        has_tokens_(dispatcher.credentials.has_tokens()) {}
  ~UnaryHandler() override { OnReplyGone(); }

 private:
  void OnStart() override {
    // Looking for the header makes gRPC index them all.
    if (!has_tokens_ || Authorize(call_.authorization())) call_.Read();
  }

  void OnRead(bool ok) override {
    if (ok) return Start(call_.request_bytes());
    const absl::Status gone = call_.caller().status();
    Finish(gone.ok() ? api::MissingRequestError() : gone);
  }

  absl::Status TakeRequest(google::protobuf::Message& request) override {
    return call_.TakeApiRequest(request);
  }
  size_t KeepReply(const google::protobuf::Message& reply, size_t bytes) override {
    call_.SetReply(reply, bytes);
    return bytes;
  }
  void Send(const absl::Status& status) override {
    status.ok() ? call_.FinishWithReply() : call_.Finish(status);
  }
  void Cancel() override { call_.Cancel(); }
  std::string peer() const override { return call_.peer(); }

  GrpcCall& call_;
  const bool has_tokens_;
};

}  // namespace

std::unique_ptr<GrpcCall::Handler> HandleUnary(Dispatcher& dispatcher, Endpoint& endpoint,
                                               GrpcCall& call) {
  return std::make_unique<UnaryHandler>(dispatcher, endpoint, call);
}

}  // namespace mutuals::transport
