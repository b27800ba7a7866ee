// Where a graph is kept: one snapshot, and the log of records that came after it.
//
// A store orders and keeps blobs and never looks inside one. The engine checks that they are whole
// and follow one another, so that logic is written once for every store.
//
// A store is empty until its first snapshot, which begins a history. From then on it has a tip: the
// position of the last record appended, whether or not that record has been trimmed.
//
// An instance is a number that names one run of one copy of a store. A failover, a restart or a
// copy changes it, so for as long as it stays the same, no record can have been lost.
//
// Threading: one thread calls Describe and writes snapshots, while one other calls the rest.
// Callbacks run on the calling thread and must not call the store. An error from a callback ends
// the call, which returns it unchanged.
//
// Errors: UNAVAILABLE for trouble that may pass, RESOURCE_EXHAUSTED for a full disk, DATA_LOSS for
// damage, PERMISSION_DENIED for a missing right, and FAILED_PRECONDITION for anything else that an
// operator must put right. A later call reconnects.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::store {

// A place in a history. The fields are those of Position in storage.proto.
struct Position {
  uint64_t history = 0;
  uint64_t sequence = 0;
  uint64_t stamp = 0;

  bool operator==(const Position&) const = default;
};

struct Record {
  Position position;
  std::string blob;
};

struct Usage {
  uint64_t snapshot_sequence = 0;
  // By the wall clock, so it is negative if that has since been set back.
  std::chrono::milliseconds snapshot_age{0};
  uint64_t snapshot_bytes = 0;
  // Of the records that are still stored, those that a snapshot has yet to trim included.
  uint64_t log_bytes = 0;
};

using BlobSink = std::function<absl::Status(std::string_view blob)>;

// Given the tip and the instance, returns the record that follows, or nothing to append none.
using Composer =
    std::function<absl::StatusOr<std::optional<Record>>(const Position& tip, uint64_t instance)>;

using ManifestFor = std::function<std::string(uint64_t instance)>;

// A snapshot in the making. Until Commit nobody sees it, and dropping it abandons it.
class SnapshotWriter {
 public:
  virtual ~SnapshotWriter() = default;

  // Holds up Append for no longer than it takes to write this one chunk.
  virtual absl::Status AddChunk(std::string_view blob) = 0;

  // Makes this the store's snapshot, then erases the one before and the records up to `position`.
  //
  // In an empty store, `position` becomes the tip. Otherwise it must be the position of a stored
  // record or of the current snapshot, which stops a replica that has diverged. If it is not, or
  // another writer has taken over, the result is ABORTED and nothing changes.
  virtual absl::Status Commit(const Position& position, std::string_view manifest) = 0;
};

class Store {
 public:
  virtual ~Store() = default;

  // Gives an empty store a snapshot with no chunks. ABORTED if it is not empty, and
  // FAILED_PRECONDITION if it awaits a restore.
  virtual absl::Status Create(const Position& position, const ManifestFor& manifest) = 0;

  // Durably keeps Create away from an empty store, so that only a SnapshotWriter can fill it.
  // ABORTED if it is not empty.
  virtual absl::Status AwaitRestore() = 0;

  // Passes on the manifest, then the chunks in order, all of one snapshot even if it is replaced
  // meanwhile. NOT_FOUND if the store is empty.
  virtual absl::Status ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk) = 0;

  // Passes on the stored records with a sequence above `after`, in order, and returns the tip as of
  // the last of them. NOT_FOUND if the store is empty.
  virtual absl::StatusOr<Position> ReadLog(uint64_t after, const BlobSink& record) = 0;

  // Keeps every other writer out, passes the records above `after` to `missed`, and appends what
  // `compose` returns. OK means that the record is durable. After an error it may be stored or not.
  // The next Append that succeeds tells which, for good, and unless shared() so does a ReadLog.
  virtual absl::Status Append(uint64_t after, const BlobSink& missed, const Composer& compose) = 0;

  // ABORTED while another server is writing a snapshot, unless that one has stalled or the store is
  // empty. Then this one takes over.
  virtual absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot() = 0;

  // Cheap enough to call every second. NOT_FOUND if the store is empty.
  virtual absl::StatusOr<Usage> Describe() = 0;

  // Where the graph is, for people: "the PostgreSQL schema public". Known once a call has
  // succeeded.
  virtual std::string location() const = 0;

  // Whether other servers may append too.
  virtual bool shared() const = 0;

  // Has `wake` called, on any thread and until the store is destroyed, when another server may have
  // appended. It is a hint: callers poll as well.
  virtual void Watch(std::function<void()> wake) = 0;
};

}  // namespace mutuals::store
