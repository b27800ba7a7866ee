// The series that calls feed. All exist from the start, so that a first failure shows as a rise.
#pragma once

#include <array>
#include <chrono>
#include <string>

#include "core/rank/scorer.h"
#include "server/base/status.h"
#include "server/metrics/registry.h"

namespace mutuals::rpc {

// Names and labels are those of go-grpc-prometheus, so that existing dashboards work.
class MethodMetrics {
 public:
  MethodMetrics(metrics::Registry& registry, const std::string& type, const std::string& service,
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

class RankingMetrics {
 public:
  struct Sample {
    rank::Scorer scorer;
    std::chrono::nanoseconds duration;
    uint64_t paths;
    bool empty;
  };

  explicit RankingMetrics(metrics::Registry& registry);

  void Record(const Sample& sample);

 private:
  std::array<metrics::Histogram*, std::size(rank::kScorers)> seconds_;
  metrics::Counter& paths_;
  metrics::Counter& answers_;
  metrics::Counter& empty_answers_;
};

}  // namespace mutuals::rpc
