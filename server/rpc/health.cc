#include "server/rpc/health.h"

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <optional>
#include <thread>

#include "grpc/health/v1/health.grpc.pb.h"
#include "server/base/limits.h"

namespace mutuals::rpc {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

constexpr std::chrono::milliseconds kWatchInterval{100};

class Health : public grpc::health::v1::Health::Service {
 public:
  Health(const engine::Board& board, std::string service_name)
      : board_(board), service_name_(std::move(service_name)) {}

  grpc::Status Check(grpc::ServerContext* /*context*/, const HealthCheckRequest* request,
                     HealthCheckResponse* reply) override {
    reply->set_status(StatusOf(request->service()));
    if (reply->status() != HealthCheckResponse::SERVICE_UNKNOWN) return grpc::Status::OK;
    return {grpc::StatusCode::NOT_FOUND, "this server has only " + service_name_};
  }

  grpc::Status Watch(grpc::ServerContext* context, const HealthCheckRequest* request,
                     grpc::ServerWriter<HealthCheckResponse>* writer) override {
    const absl::Cleanup leave = [this] { --watches_; };
    if (++watches_ > limits::kHealthWatches) {
      return {grpc::StatusCode::RESOURCE_EXHAUSTED, "too many health watches are open"};
    }
    HealthCheckResponse reply;
    while (!context->IsCancelled()) {
      const bool last = board_.closed();
      if (const auto status = StatusOf(request->service()); status != reply.status()) {
        reply.set_status(status);
        writer->Write(reply);
      }
      if (last) return {grpc::StatusCode::UNAVAILABLE, "the server is shutting down"};
      std::this_thread::sleep_for(kWatchInterval);
    }
    return grpc::Status::CANCELLED;
  }

 private:
  HealthCheckResponse::ServingStatus StatusOf(const std::string& service) const {
    if (!service.empty() && service != service_name_) return HealthCheckResponse::SERVICE_UNKNOWN;
    return board_.Latest().ok() ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
  }

  const engine::Board& board_;
  const std::string service_name_;
  std::atomic<size_t> watches_ = 0;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeHealthService(const engine::Board& board,
                                                 std::string service_name) {
  return std::make_unique<Health>(board, std::move(service_name));
}

}  // namespace mutuals::rpc
