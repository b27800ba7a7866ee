// The series of a follower's own /metrics. Any thread may record.
#pragma once

#include <atomic>

#include "server/metrics/registry.h"
#include "server/sync/config.h"
#include "server/sync/report.h"

namespace mutuals::sync {

// It must outlive the registry's last scrape.
struct SyncMetrics {
  SyncMetrics(const Config& config, metrics::Registry& registry);

  void Record(const Summary& summary);

  metrics::Counter& changes;
  metrics::Counter& skipped_rows;
  metrics::Counter& errors;
  metrics::Counter& reconciles;
  std::atomic<uint64_t> is_leading = 0;
  std::atomic<uint64_t> setup_problems = 0;
  std::atomic<uint64_t> reconciled_at = 0;
  ByKind<std::atomic<uint64_t>> drift = {};
  ByKind<std::atomic<uint64_t>> withheld = {};
};

}  // namespace mutuals::sync
