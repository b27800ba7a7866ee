// The outcomes that store.h promises, worded alike by every store.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/base/status.h"

namespace mutuals::store {

inline absl::Status EmptyStoreError() { return Error(Code::kNotFound, "the store is empty"); }

inline absl::Status NotEmptyError() {
  return Error(Code::kAborted,
               "the store already holds a graph; restore into a new directory or database");
}

// `undo` says how to take the mark away.
inline absl::Status AwaitsRestoreError(std::string_view undo) {
  return Error(Code::kFailedPrecondition,
               "a restore into this store has not finished; wait for it or run `mutuals restore` "
               "again. To begin an empty graph instead, {}",
               undo);
}

inline absl::Status SnapshotUnderWayError() {
  return Error(Code::kAborted, "another snapshot is being written");
}

inline absl::Status ForeignPositionError() {
  return Error(Code::kAborted, "the snapshot's position is not in the store's log");
}

// Adds what to do to a report of damage, once.
inline absl::Status WithRemedy(absl::Status status) {
  constexpr const char* kAdvised = "mutuals/advised";
  if (!absl::IsDataLoss(status) || status.GetPayload(kAdvised)) return status;
  status = Error(Code::kDataLoss, "{}; restore a backup into a new store", MessageOf(status));
  status.SetPayload(kAdvised, absl::Cord());
  return status;
}

inline absl::Status NewerFormatError(std::string_view what, uint64_t found, uint64_t known) {
  return Error(Code::kFailedPrecondition,
               "{} has format {}, and this version reads up to {}; run a newer Mutuals", what,
               found, known);
}

}  // namespace mutuals::store
