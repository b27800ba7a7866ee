// Decides which writes are logged. Nothing is refused after that, so every check is here.
//
// Threading: one thread at a time.
#pragma once

#include "server/engine/options.h"
#include "server/engine/state.h"
#include "server/engine/write.h"
#include "server/metrics/registry.h"

namespace mutuals::engine {

// What admission needs to know of the graph.
struct AdmissionState {
  size_t spare_nodes = graph::kMaxNodes;
  bool has_cooldown = false;
  // These need be filled in only for a write that names one.
  Feeds feeds;
  LabelKeys label_keys;
};

class WriteAdmission {
 public:
  WriteAdmission(const Options& options, metrics::Registry& registry);

  // Whether to log the write, or else just acknowledge it, as for a retry. If it is to be logged,
  // its feed and its keys are put in `state` for the writes that follow.
  absl::StatusOr<bool> Admit(const PendingWrite& pending, AdmissionState& state);

 private:
  absl::Status CheckMemory(const Write& write, bool protective);

  const Options& options_;
  metrics::Counter& shed_;

  // The last reading of memory, and when and after how many changes it is due again.
  uint64_t in_use_ = 0;
  Clock::time_point next_reading_;
  size_t changes_since_reading_ = 0;
  // Since memory was last within the limit: its lowest reading, and the most that protective
  // changes can have taken.
  uint64_t least_past_limit_ = UINT64_MAX;
  uint64_t reserve_used_ = 0;
};

}  // namespace mutuals::engine
