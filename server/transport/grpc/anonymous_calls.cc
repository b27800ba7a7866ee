#include "server/transport/grpc/anonymous_calls.h"

#include <utility>

#include "server/base/limits.h"
#include "server/metrics/shed.h"

namespace mutuals::transport {

// Gives back its call's room when the call ends.
class AnonymousCalls::CountedHandler final : public GrpcCall::Handler {
 public:
  CountedHandler(AnonymousCalls& calls, std::string peer, std::unique_ptr<Handler> handler)
      : calls_(calls), peer_(std::move(peer)), handler_(std::move(handler)) {}
  ~CountedHandler() override { calls_.Remove(peer_); }

 private:
  void OnStart() override { handler_->OnStart(); }
  void OnRead(bool ok) override { handler_->OnRead(ok); }
  void OnWritten(bool ok) override { handler_->OnWritten(ok); }
  void OnCancelled() override { handler_->OnCancelled(); }

  AnonymousCalls& calls_;
  const std::string peer_;
  const std::unique_ptr<Handler> handler_;
};

AnonymousCalls::AnonymousCalls(metrics::Registry& registry)
    : shed_(metrics::AddShedCounter(registry, "anonymous_calls")) {}

GrpcCall::Router AnonymousCalls::Bound(GrpcCall::Router router) {
  return [this, router = std::move(router)](GrpcCall& call) -> std::unique_ptr<GrpcCall::Handler> {
    std::string peer = call.peer();
    if (TryAdd(peer)) return std::make_unique<CountedHandler>(*this, std::move(peer), router(call));
    shed_.Add();
    call.Finish(absl::ResourceExhaustedError(
        "overloaded: this connection has too many health and reflection calls open"));
    return nullptr;
  };
}

bool AnonymousCalls::TryAdd(const std::string& peer) {
  const MutexLock lock(mutex_);
  size_t& open = open_by_peer_[peer];
  if (open >= limits::kAnonymousCallsPerConnection) {
    if (extra_ == limits::kExtraAnonymousCalls) return false;
    ++extra_;
  }
  ++open;
  return true;
}

void AnonymousCalls::Remove(const std::string& peer) {
  const MutexLock lock(mutex_);
  const size_t open = --open_by_peer_[peer];
  if (open >= limits::kAnonymousCallsPerConnection) --extra_;
  if (open == 0) open_by_peer_.erase(peer);
}

}  // namespace mutuals::transport
