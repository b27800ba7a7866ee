// Where a graph is kept: one snapshot, and the log of records that came after it.
//
// A store orders and keeps blobs and never looks inside one. The engine checks that they are whole
// and follow one another, so that logic is written once for every store.
//
// A store is empty until its first snapshot, which begins a history. From then on it has a tip: the
// position of the last record appended, whether or not that record has been trimmed.
//
// Threading: one thread calls ReadSnapshot, ReadLog and Append, while one other calls Describe and
// writes snapshots. Callbacks run on the calling thread and must not call the store. An error from
// a callback ends the call, which returns it unchanged.
//
// Errors: UNAVAILABLE for trouble that may pass, RESOURCE_EXHAUSTED for a full disk, DATA_LOSS for
// damage, FAILED_PRECONDITION for what an operator must put right. A later call reconnects.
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
  std::chrono::system_clock::time_point snapshot_time;
  uint64_t snapshot_bytes = 0;
  // Of the records that are still stored, those that a snapshot has yet to trim included.
  uint64_t log_bytes = 0;
};

using BlobSink = std::function<absl::Status(std::string_view blob)>;

// Given the tip, returns the record that follows it, or nothing to append none.
using Composer = std::function<absl::StatusOr<std::optional<Record>>(const Position& tip)>;

// A snapshot in the making. Until Commit nobody sees it, and dropping it abandons it.
class SnapshotWriter {
 public:
  virtual ~SnapshotWriter() = default;

  // Holds up Append for no longer than it takes to write this one chunk.
  virtual absl::Status AddChunk(std::string_view blob) = 0;

  // Makes this the store's snapshot, then erases the one before and the records up to `position`.
  //
  // In an empty store, `position` becomes the tip. Otherwise it must be the position of a stored
  // record or of the current snapshot; if not, the result is ABORTED and nothing changes. That
  // settles a race to create a store, and stops a replica that has diverged.
  virtual absl::Status Commit(const Position& position, std::string_view manifest) = 0;
};

class Store {
 public:
  virtual ~Store() = default;

  // Passes on the manifest, then the chunks in order, all of one snapshot even if it is replaced
  // meanwhile. NOT_FOUND if the store is empty.
  virtual absl::Status ReadSnapshot(const BlobSink& manifest, const BlobSink& chunk) = 0;

  // Passes on the stored records with a sequence above `after`, in order, and returns the tip as of
  // the last of them. NOT_FOUND if the store is empty.
  virtual absl::StatusOr<Position> ReadLog(uint64_t after, const BlobSink& record) = 0;

  // Keeps every other writer out, passes the records above `after` to `missed`, and appends what
  // `compose` returns. OK means that the record is durable. After an error it may be stored or not,
  // and the next ReadLog or Append that succeeds tells which, for good.
  virtual absl::Status Append(uint64_t after, const BlobSink& missed, const Composer& compose) = 0;

  // ABORTED while another server is writing a snapshot.
  virtual absl::StatusOr<std::unique_ptr<SnapshotWriter>> BeginSnapshot() = 0;

  // Cheap enough to call every second. NOT_FOUND if the store is empty.
  virtual absl::StatusOr<Usage> Describe() = 0;

  // Whether other servers may append too.
  virtual bool shared() const = 0;

  // Has `wake` called, on any thread and until the store is destroyed, when another server may have
  // appended. It is a hint: callers poll as well.
  virtual void Watch(std::function<void()> wake) = 0;
};

}  // namespace mutuals::store
