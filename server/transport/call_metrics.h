// The series that calls feed. All exist from the start, so that a first failure shows as a rise.
#pragma once

#include <google/protobuf/descriptor.h>

#include <array>
#include <chrono>

#include "server/base/status.h"
#include "server/metrics/registry.h"

namespace mutuals::transport {

// Names and labels are those of go-grpc-prometheus, so that existing dashboards work.
class CallMetrics {
 public:
  // Each series has `labels` as well as the usual ones.
  CallMetrics(metrics::Registry& registry, const google::protobuf::MethodDescriptor& method,
              metrics::Labels labels);

  void Started() { started_->Add(); }
  void Handled(Code code, std::chrono::nanoseconds duration) {
    handled_[static_cast<size_t>(code)]->Add();
    seconds_->Observe(duration);
  }

 private:
  metrics::Counter* started_;
  std::array<metrics::Counter*, 17> handled_;
  metrics::Histogram* seconds_;
};

}  // namespace mutuals::transport
