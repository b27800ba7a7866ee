// Changes that wait to be sent, on disk if they are many. They come out phase by phase, so that at
// no point between two writes does the server show someone whom it should not. Not thread-safe.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/graph/node.h"
#include "server/base/spool.h"
#include "server/client/request_encoder.h"

namespace mutuals::reconcile {

// In the order of sending. A full server still takes the first three.
enum class Phase : uint8_t {
  kErase,
  kProtect,  // Blocks, dismissals, pending requests, snoozes, hiding and labels.
  kRemove,   // Edges and memberships.
  kAdd,      // Edges, memberships and activity.
  kRelease,  // Whatever lifts a protection.
  kEnd,
};

// A view of one record of a ChangeSet.
class Change {
 public:
  explicit Change(const Spool::Record& record) : record_(record) {}

  Phase phase() const;
  v1::Change::KindCase kind() const;
  // Nothing if it is a change to one node.
  std::optional<graph::Relation> relation() const;
  // The node, or the pair's source.
  std::string_view source() const { return record_.first; }
  // Empty for a change to one node.
  std::string_view target() const { return relation() ? record_.second : std::string_view(); }

  // Adds it to a WriteRequest.
  void Encode(client::RequestEncoder& encoder) const;

 private:
  friend class ChangeSet;

  Spool::Record record_;
};

class ChangeSet {
 public:
  enum class Cooldown { kNone, kByPolicy };

  // `time` is when an edge was made, or when a snooze ends. The default is none.
  absl::Status Link(graph::Relation relation, std::string_view source, std::string_view target,
                    graph::Time time);
  absl::Status Unlink(graph::Relation relation, std::string_view source, std::string_view target,
                      Cooldown cooldown);
  absl::Status ChangeNode(Phase phase, std::string_view node, const v1::Change& change);
  absl::Status Add(const Change& change);
  void Splice(ChangeSet other);
  ChangeSet TakeAll();

  uint64_t size() const;
  // Whether it has no change of a phase before `end`.
  bool empty(Phase end = Phase::kEnd) const;
  // Removes the first of those changes: as many as fit one write.
  Spool TakeWrite(Phase end = Phase::kEnd);
  // A few such writes, all of one phase, so that a full server need refuse no more than it must.
  std::vector<Spool> TakeWritesOfOnePhase(Phase end);

  // Calls `visit`, whose error ends it, with each Change.
  template <typename Visitor>
  absl::Status ForEach(Visitor&& visit) const {
    for (const Spool& phase : phases_) {
      RETURN_IF_ERROR(
          phase.ForEach([&](const Spool::Record& each) { return visit(Change(each)); }));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Append(Phase phase, v1::Change::KindCase kind, Spool::Record record);

  std::array<Spool, static_cast<size_t>(Phase::kEnd)> phases_;
};

// Adds the result of TakeWrite to a WriteRequest.
absl::Status Encode(const Spool& changes, client::RequestEncoder& encoder);

}  // namespace mutuals::reconcile
