#include "server/sync/sync_metrics.h"

#include <ctime>

namespace mutuals::sync {

SyncMetrics::SyncMetrics(const Config& config, metrics::Registry& registry)
    : changes(registry.AddCounter("mutuals_sync_changes_total", "Changes sent to the server.")),
      skipped_rows(registry.AddCounter("mutuals_sync_skipped_rows_total",
                                       "Rows skipped for an unusable id, each time one is read.")),
      errors(registry.AddCounter("mutuals_sync_errors_total",
                                 "Failures after which sync had to try again.")),
      reconciles(registry.AddCounter("mutuals_sync_reconciles_total", "Reconciles finished.")) {
  const auto add = [&](const char* name, const char* help, const std::atomic<uint64_t>& value,
                       metrics::Labels labels = {}) {
    registry.AddReading(
        name, help, [&value] { return value.load(); }, std::move(labels));
  };
  add("mutuals_sync_leading", "1 while this copy follows the database, otherwise 0.", is_leading);
  add("mutuals_sync_setup_problems", "Problems that the latest preflight found.", setup_problems);
  add("mutuals_sync_last_reconcile_timestamp_seconds", "When a reconcile last finished, or 0.",
      reconciled_at);
  for (const KindInfo& info : kKinds) {
    if (!config.Has(info.kind)) continue;
    const metrics::Labels labels = {{"kind", std::string(info.name)}};
    add("mutuals_sync_drift", "Differences that the latest reconcile mended.", drift[info.kind],
        labels);
    add("mutuals_sync_withheld_removals", "Removals that the latest reconcile withheld.",
        withheld[info.kind], labels);
  }
}

void SyncMetrics::Record(const Summary& summary) {
  for (const auto& [kind, found] : summary.drift) {
    drift[kind] = found.added + found.changed + found.removed;
    withheld[kind] = found.withheld;
  }
  skipped_rows.Add(summary.skipped_rows);
  reconciled_at = std::time(nullptr);
  reconciles.Add();
}

}  // namespace mutuals::sync
