// The tables that replicas share: which schema they are in, and how they come to be.
//
// Threading: any thread, each with a connection of its own.
#pragma once

#include <functional>
#include <string>

#include "server/base/mutex.h"
#include "server/store/postgres/connection.h"
#include "server/store/store.h"

namespace mutuals::store::postgres {

class Schema {
 public:
  // Opens `connection` if need be, and checks the tables. NOT_FOUND if there are none.
  absl::Status Connect(Connection& connection);
  // The same, but it creates them.
  absl::Status ConnectAndCreate(Connection& connection);

  // As in Store.
  absl::Status CreateGraph(Connection& connection, const Position& position,
                           const ManifestFor& manifest);
  absl::Status AwaitRestore(Connection& connection);

  // Empty until a connection has been made. From then on it stays, whatever the search path does.
  std::string name() const;

 private:
  // It must commit for its work to last.
  using Change = std::function<absl::Status(bool has_tables, bool restoring)>;

  absl::Status Open(Connection& connection);
  // Runs `change` in a transaction that holds the creation lock. ABORTED if there is a graph.
  absl::Status ChangeEmptyStore(Connection& connection, const Change& change);

  mutable Mutex mutex_;
  std::string name_ ABSL_GUARDED_BY(mutex_);
};

Statement SelectInstance(uint64_t& instance);

// What a transaction must run to give an empty store its tip.
Statements BeginHistory(const Position& position);

// Replaces the row that names the store's snapshot.
Statements ReplaceSnapshot(uint64_t generation, const Position& position, uint64_t chunk_bytes,
                           std::string_view manifest);

}  // namespace mutuals::store::postgres
