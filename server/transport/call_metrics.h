// The series that calls feed. All exist from the start, so that a first failure shows as a rise.
#pragma once

#include <array>
#include <chrono>
#include <string>

#include "server/base/status.h"
#include "server/metrics/registry.h"

namespace mutuals::transport {

// Names and labels are those of go-grpc-prometheus, so that existing dashboards work.
class CallMetrics {
 public:
  CallMetrics(metrics::Registry& registry, const std::string& type, const std::string& service,
              const std::string& method);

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
