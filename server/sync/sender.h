// Sends a follower's changes, and holds back those that cannot go yet so that the rest can.
//
// A change is held for two reasons: protections that were committed before it may still be missing
// from the server, or the server is full. It is kept as its key, and looked up again when its turn
// comes, so it can never undo a later one. Not thread-safe.
#pragma once

#include <optional>

#include "server/metrics/registry.h"
#include "server/sync/feed_writer.h"
#include "server/sync/key.h"

namespace mutuals::sync {

class Sender {
 public:
  Sender(FeedWriter& feed, metrics::Counter& sent) : feed_(feed), sent_(sent) {}

  // While this is set, only changes that protect someone are sent.
  void set_lacks_protections(bool lacks) { lacks_protections_ = lacks; }
  // The changes of earlier phases are being sent.
  reconcile::Phase first_held() const;
  bool is_server_full() const { return first_refused_ != reconcile::Phase::kEnd; }
  bool is_holding() const { return !held_.empty(); }

  // `as_of` goes with the last write, unless anything is being held. With no changes, it writes
  // only if a heartbeat is due, or to say that the server has caught up.
  absl::Status Send(reconcile::ChangeSet changes, std::optional<graph::Time> as_of);
  // `writes` are from ChangeSet::TakeWritesOfOnePhase, and are not of a phase that is being held.
  absl::Status SendWrites(std::span<const Spool> writes);

  // The keys of the held changes, once it is worth trying them again.
  Spool TakeDueKeys();

 private:
  absl::Status SendWrite(const Spool& changes, std::optional<graph::Time> as_of);
  void NoteRefusal(const absl::Status& refusal, reconcile::Phase first_refused);

  FeedWriter& feed_;
  metrics::Counter& sent_;
  client::RequestEncoder encoder_;
  bool lacks_protections_ = true;
  bool is_current_ = false;
  reconcile::Phase first_refused_ = reconcile::Phase::kEnd;
  Clock::time_point refused_at_;
  Clock::time_point warn_at_;
  Spool held_;
};

}  // namespace mutuals::sync
