// Asks the tables how some keys stand, and makes the changes that say so. It takes any number of
// keys in bounded memory. Not thread-safe.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <utility>

#include "server/sync/database.h"
#include "server/sync/key.h"
#include "server/sync/mirror.h"
#include "server/sync/sql.h"

namespace mutuals::sync {

class KeyLookup {
 public:
  // `database` is in a snapshot of `schema`. Whatever is looked up is added to `looked_up`, unless
  // that is null.
  KeyLookup(Database& database, const Schema& schema, Mirror mirror, KeyFilter* looked_up)
      : database_(database), schema_(schema), mirror_(std::move(mirror)), looked_up_(looked_up) {}

  // `key` has ids.
  absl::Status Add(const Key& key);
  absl::StatusOr<reconcile::ChangeSet> Finish();

 private:
  struct User {
    bool pairs_in_doubt = false;
    // Each is absent if there is no such user.
    std::optional<v1::NodeState> in_table;
    std::optional<v1::NodeState> on_server;
  };

  struct Pair {
    bool was_streamed = false;
    bool names_erased_user = false;
    // Absent if no row says so.
    std::optional<graph::Time> time;
  };

  using Pairs = absl::flat_hash_map<std::pair<std::string, std::string>, Pair>;

  absl::Status LookUpUsers();
  absl::Status ReadUsers();
  bool HasComeOrGone(const User& user) const;
  absl::Status QueuePairsOf(const ArrayText& users);

  absl::Status LookUpPairs(Kind kind);
  absl::Status ReadPairs(const Table& table, Pairs& pairs);

  Database& database_;
  const Schema& schema_;
  const Mirror mirror_;
  KeyFilter* const looked_up_;

  absl::flat_hash_map<std::string, User> users_;
  ByKind<Pairs> pairs_;
  // The keys of the pairs of users who have come or gone.
  Spool users_pairs_;
  reconcile::ChangeSet changes_;
};

}  // namespace mutuals::sync
