// What callers know of a place in the log, and whether a graph has reached it.
//
// A sequence number alone cannot say. After a failover to a standby that lagged, or a restore from
// a copy, the lost records' numbers are used again. So the log is divided into epochs. A new one,
// with a random id, begins wherever records may have been lost, and a revision names its epoch.
// The first epoch's id is the history, and the others share its leading bits.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/status.h"

namespace mutuals::engine {

struct Revision {
  uint64_t epoch = 0;
  uint64_t sequence = 0;

  static absl::StatusOr<Revision> Parse(std::string_view text);
  std::string ToString() const;
};

// The fields are those of Epoch in storage.proto.
struct Epoch {
  uint64_t id = 0;
  uint64_t first_sequence = 0;
  uint64_t instance = 0;
};

// Oldest first, and never empty.
using Epochs = std::vector<Epoch>;

uint64_t NewEpochId(uint64_t history);

// The revisions that a read must see. A batch may name several.
class MinRevision {
 public:
  // In rising order of trouble.
  enum class Progress {
    kReached,
    kAhead,
    // This log has another record in its place.
    kLost,
    kOtherHistory,
  };

  // `text` may be empty.
  absl::Status RaiseTo(std::string_view text);

  // Against a log with these epochs, whose last record is `sequence`.
  Progress Compare(const Epochs& epochs, uint64_t sequence) const;

  bool empty() const { return revisions_.empty(); }

 private:
  // The latest of each epoch.
  std::vector<Revision> revisions_;
};

}  // namespace mutuals::engine
