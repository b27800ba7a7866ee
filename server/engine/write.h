// A write on its way through the engine. It takes its stored form at the door, so that a live
// write, recovery and a replica all apply the very same thing.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/graph/node.h"
#include "mutuals/storage/v1/storage.pb.h"
#include "server/base/caller.h"
#include "server/engine/revision.h"
#include "server/store/store.h"

namespace mutuals::engine {

namespace stored = storage::v1;

struct Write {
  // What it may need more memory for, in rising order of how readily it is refused.
  enum class Growth { kNone, kProtection, kOrdinary };

  // `change` has been validated.
  void Add(const graph::Change& change);
  void SetFeed(const std::string& name, const std::string& from, const std::string& to);
  // The write has no other change.
  void InstallModel(const stored::Model& model);

  // About what it holds in memory.
  size_t bytes() const { return sizeof(Write) + body.ids().size() + 12 * body.operations_size(); }

  stored::Write body;
  std::string expected_feed_position;
  Growth growth = Growth::kNone;
};

struct Receipt {
  uint32_t changed_count;
  std::string revision;
};

struct PendingWrite {
  Write write;
  // Past this its caller has gone, and it is dropped unless it has been logged.
  Clock::time_point deadline;
  std::function<void(const absl::StatusOr<Receipt>&)> done;
};

// Appends the changes of `body`, which point into it. Fails if it is not well formed.
absl::Status DecodeChanges(const stored::Write& body, std::vector<graph::Change>& changes);

store::Position FromStored(const stored::Position& position);
stored::Position ToStored(const store::Position& position);
Epoch FromStored(const stored::Epoch& epoch);
stored::Epoch ToStored(const Epoch& epoch);

}  // namespace mutuals::engine
