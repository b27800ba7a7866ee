#include "server/transport/grpc/health.h"

#include "grpc/health/v1/health.pb.h"
#include "server/api/methods.h"
#include "server/api/parse.h"

namespace mutuals::transport {
namespace {

using grpc::health::v1::HealthCheckRequest;
using Reply = grpc::health::v1::HealthCheckResponse;

// Whether the call asks about this server's service.
absl::StatusOr<bool> NamesOurService(GrpcCall& call, bool was_read) {
  if (!was_read) return api::MissingRequestError();
  HealthCheckRequest request;
  RETURN_IF_ERROR(call.TakeSmallRequest(request));
  return request.service().empty() || request.service() == api::ServiceDescriptor().full_name();
}

Reply::ServingStatus StatusOf(bool serving) {
  return serving ? Reply::SERVING : Reply::NOT_SERVING;
}

}  // namespace

class Health::Check final : public GrpcCall::Handler {
 public:
  Check(const engine::Engine& engine, GrpcCall& call) : engine_(engine), call_(call) {}

 private:
  void OnStart() override { call_.Read(); }

  void OnRead(bool ok) override {
    const absl::StatusOr<bool> ours = NamesOurService(call_, ok);
    if (!ours.ok()) return call_.Finish(ours.status());
    if (!*ours) {
      return call_.Finish(
          Error(Code::kNotFound, "this server has only {}", api::ServiceDescriptor().full_name()));
    }
    Reply reply;
    reply.set_status(StatusOf(engine_.serving().ok()));
    call_.SetReply(reply, reply.ByteSizeLong());
    call_.FinishWithReply();
  }

  const engine::Engine& engine_;
  GrpcCall& call_;
};

// Once its request has been read, Health's mutex guards it.
class Health::Watch final : public GrpcCall::Handler {
 public:
  Watch(Health& health, GrpcCall& call) : health_(health), call_(call) {}
  ~Watch() override {
    const MutexLock lock(health_.mutex_);
    health_.watches_.erase(this);
  }

  void Update(bool serving, bool closed) {
    if (!idle_) return;
    idle_ = false;
    if (const absl::Status gone = call_.caller().status(); !gone.ok()) return call_.Finish(gone);
    if (const auto status = ours_ ? StatusOf(serving) : Reply::SERVICE_UNKNOWN;
        status != sent_.status()) {
      sent_.set_status(status);
      return call_.Write(sent_);
    }
    if (closed) return call_.Finish(absl::UnavailableError("the server is shutting down"));
    idle_ = true;
  }

 private:
  void OnStart() override { call_.Read(); }

  void OnRead(bool ok) override {
    const absl::StatusOr<bool> ours = NamesOurService(call_, ok);
    if (!ours.ok()) return call_.Finish(ours.status());
    ours_ = *ours;
    // The first answer must be current, and a later one never older.
    health_.Tick();
    const MutexLock lock(health_.mutex_);
    health_.watches_.insert(this);
    idle_ = true;
    Update(health_.serving_, health_.closed_);
  }

  void OnWritten(bool /*ok*/) override {
    const MutexLock lock(health_.mutex_);
    idle_ = true;
    Update(health_.serving_, health_.closed_);
  }

  void OnCancelled() override {
    const MutexLock lock(health_.mutex_);
    Update(health_.serving_, health_.closed_);
  }

  Health& health_;
  GrpcCall& call_;
  bool ours_ = false;
  // Whether the call is open, with no read or write under way.
  bool idle_ = false;
  Reply sent_;
};

std::unique_ptr<GrpcCall::Handler> Health::HandleCheck(GrpcCall& call) {
  return std::make_unique<Check>(engine_, call);
}

std::unique_ptr<GrpcCall::Handler> Health::HandleWatch(GrpcCall& call) {
  return std::make_unique<Watch>(*this, call);
}

void Health::Tick() {
  const MutexLock lock(mutex_);
  const bool closed = engine_.closed();
  const bool serving = engine_.serving().ok();
  if (serving == serving_ && closed == closed_) return;
  serving_ = serving;
  closed_ = closed;
  for (Watch* watch : watches_) watch->Update(serving, closed);
}

}  // namespace mutuals::transport
