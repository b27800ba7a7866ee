// The series that ranking feeds. Any thread may record.
#pragma once

#include <array>
#include <chrono>

#include "core/rank/scorer.h"
#include "server/metrics/registry.h"

namespace mutuals::api {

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

}  // namespace mutuals::api
