// A write on its way through the engine. It takes its stored form at the door, so that a live
// write, recovery and a replica all apply the very same thing.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/graph/node.h"
#include "mutuals/storage/v1/storage.pb.h"
#include "server/base/caller.h"
#include "server/engine/revision.h"
#include "server/engine/state.h"
#include "server/store/blob.h"
#include "server/store/store.h"

namespace mutuals::engine {

namespace stored = storage::v1;

using LabelKeys = std::set<std::string, std::less<>>;

struct Write {
  // What it may need more memory for, in rising order of how readily it is refused.
  enum class Growth { kNone, kProtection, kOrdinary };

  // `change` has been validated.
  void Add(const graph::Change& change);
  void SetFeed(const std::string& name, const std::string& from, const Feed& to);
  // With either of these, the write has no other change.
  void InstallModel(const stored::Model& model);
  void SetPolicy(const graph::Policy& policy);

  // About what it holds in memory.
  size_t bytes() const { return sizeof(Write) + body.ids().size() + 6 * body.id_lengths_size(); }

  stored::Write body;
  std::string expected_feed_position;
  Growth growth = Growth::kNone;
  // That may start a cooldown.
  bool removes_edges = false;
  // Those that it gives a value.
  LabelKeys label_keys;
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

using LabelBuffer = std::shared_ptr<const std::vector<graph::Label>>;

// Appends the changes of `body`. They point into it, and into the result, which is null if they set
// no label. Fails if it is not well formed.
absl::StatusOr<LabelBuffer> DecodeChanges(const stored::Write& body,
                                          std::vector<graph::Change>& changes);

store::Format FormatOf(const stored::Record& record);

store::Position FromStored(const stored::Position& position);
stored::Position ToStored(const store::Position& position);
graph::Policy FromStored(const stored::Policy& policy);
stored::Policy ToStored(const graph::Policy& policy);
Epoch FromStored(const stored::Epoch& epoch);
stored::Epoch ToStored(const Epoch& epoch);
stored::Feed ToStored(const std::string& name, const Feed& feed);

}  // namespace mutuals::engine
