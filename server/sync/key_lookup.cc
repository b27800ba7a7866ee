#include "server/sync/key_lookup.h"

#include <future>

#include "server/base/limits.h"
#include "server/sync/queries.h"
#include "server/sync/rows.h"

namespace mutuals::sync {
namespace {

using namespace std::chrono_literals;
using Cooldown = reconcile::ChangeSet::Cooldown;

// A user with every label, in the table and on the server, takes about 40 kB.
constexpr size_t kUsersPerQuery = 2'000;
constexpr size_t kPairsPerQuery = 5'000;
static_assert(kUsersPerQuery <= limits::kIdsPerList);

}  // namespace

absl::Status KeyLookup::Add(const Key& key) {
  if (key.kind == Kind::kNodes) {
    users_[std::string(key.first)].pairs_in_doubt |= key.cause == Key::Cause::kRecheckWithPairs;
    return users_.size() < kUsersPerQuery ? absl::OkStatus() : LookUpUsers();
  }
  const auto [source, target] =
      reconcile::Oriented(mirror_.IsSymmetric(key.kind), key.first, key.second);
  Pairs& pairs = pairs_[key.kind];
  pairs[{std::string(source), std::string(target)}].was_streamed |=
      key.cause == Key::Cause::kStreamed;
  return pairs.size() < kPairsPerQuery ? absl::OkStatus() : LookUpPairs(key.kind);
}

absl::StatusOr<reconcile::ChangeSet> KeyLookup::Finish() {
  RETURN_IF_ERROR(LookUpUsers());
  RETURN_IF_ERROR(
      users_pairs_.ForEach([&](const Spool::Record& record) { return Add(Key::From(record)); }));
  for (const KindInfo& info : kKinds) RETURN_IF_ERROR(LookUpPairs(info.kind));
  return std::move(changes_);
}

absl::Status KeyLookup::LookUpUsers() {
  if (users_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(ReadUsers());
  const reconcile::NodeScope scope = ScopeOf(*schema_.config->nodes());
  ArrayText moved;
  for (const auto& [id, user] : std::exchange(users_, {})) {
    if (looked_up_ != nullptr) {
      looked_up_->Add({Kind::kNodes, id});
      if (!user.in_table || user.in_table->withdrawn()) looked_up_->AddPairsOf(id);
    }
    if (!user.in_table) {
      if (user.on_server) RETURN_IF_ERROR(reconcile::AddErasure(id, changes_));
      continue;
    }
    const v1::NodeState before = user.on_server.value_or(reconcile::DefaultState(id));
    RETURN_IF_ERROR(reconcile::AddNodeChanges(scope, *user.in_table, before, changes_).status());
    if (user.pairs_in_doubt || HasComeOrGone(user)) moved.Add(id);
  }
  return moved.empty() ? absl::OkStatus() : QueuePairsOf(moved);
}

absl::Status KeyLookup::ReadUsers() {
  ArrayText ids;
  v1::ListNodesRequest request;
  request.set_with_state(true);
  request.set_min_revision(mirror_.revision);
  for (const auto& [id, user] : users_) {
    ids.Add(id);
    request.add_nodes(id);
  }
  const Table& table = *schema_.nodes();
  const RowReader reader(*table.config);
  const auto take_row = [&](const pq::Row& row) {
    std::optional<v1::NodeState> state = reader.ReadUser(row);
    if (!state) return absl::OkStatus();
    std::optional<v1::NodeState>& known = users_[state->node()].in_table;
    if (known) MergeUsers(*known, *state);
    known = std::move(state);
    return absl::OkStatus();
  };
  // On another thread, so that a slow server cannot keep the tables locked.
  std::vector<v1::NodeState> states;
  std::future<absl::Status> listed = std::async(std::launch::async, [&] {
    return mirror_.client->Read(&client::Stub::ListNodes, request, [&](const auto& part) {
      states.insert(states.end(), part.states().begin(), part.states().end());
      return absl::OkStatus();
    });
  });
  RETURN_IF_ERROR(database_.Scan(RowsByKeyQuery(schema_, table), {pq::Text{ids.text()}}, take_row));
  while (listed.wait_for(50ms) != std::future_status::ready) RETURN_IF_ERROR(database_.GiveWay());
  RETURN_IF_ERROR(listed.get());
  for (v1::NodeState& state : states) {
    User& user = users_[state.node()];
    user.on_server = std::move(state);
  }
  return absl::OkStatus();
}

// Most updates of a user's row leave their pairs alone. An erased user has no edge on the server,
// and a user who merely has none is cheap to look into.
bool KeyLookup::HasComeOrGone(const User& user) const {
  if (!user.on_server || user.on_server->withdrawn() != user.in_table->withdrawn()) return true;
  return !user.in_table->withdrawn() &&
         (!user.on_server->node_known() || !schema_.config->Has(Kind::kEdges));
}

absl::Status KeyLookup::QueuePairsOf(const ArrayText& users) {
  for (const Table& table : schema_.tables) {
    RowReader reader(*table.config);
    const auto queue = [&](const pq::Row& row) {
      const auto ids = reader.ToIds(row.Bytes(0), row.Bytes(1));
      if (!ids) return absl::OkStatus();
      return Key{table.kind(), ids->first, ids->second, Key::Cause::kRecheck}.AppendTo(
          users_pairs_);
    };
    for (size_t column = 0; column < InfoOf(table.kind()).users_in_pair; ++column) {
      RETURN_IF_ERROR(
          database_.Scan(KeysByUserQuery(table, column), {pq::Text{users.text()}}, queue));
    }
  }
  return absl::OkStatus();
}

absl::Status KeyLookup::LookUpPairs(Kind kind) {
  Pairs pairs = std::exchange(pairs_[kind], {});
  if (pairs.empty()) return absl::OkStatus();
  for (const Table& table : schema_.tables) {
    if (table.kind() == kind) RETURN_IF_ERROR(ReadPairs(table, pairs));
  }
  const graph::Relation relation = *InfoOf(kind).relation;
  for (const auto& [ids, pair] : pairs) {
    if (looked_up_ != nullptr) looked_up_->Add({kind, ids.first, ids.second});
    // The pair goes with its user, and must not go first: the erasure may have been withheld.
    if (pair.names_erased_user) continue;
    const Cooldown cooldown = pair.was_streamed ? Cooldown::kByPolicy : Cooldown::kNone;
    RETURN_IF_ERROR(pair.time ? changes_.Link(relation, ids.first, ids.second, *pair.time)
                              : changes_.Unlink(relation, ids.first, ids.second, cooldown));
  }
  return absl::OkStatus();
}

absl::Status KeyLookup::ReadPairs(const Table& table, Pairs& pairs) {
  const bool is_symmetric = mirror_.IsSymmetric(table.kind());
  const std::string& prefix = table.config->prefix;
  ArrayText firsts;
  ArrayText seconds;
  for (const auto& [ids, pair] : pairs) {
    if (!ids.second.starts_with(prefix)) continue;
    firsts.Add(ids.first);
    seconds.Add(std::string_view{ids.second}.substr(prefix.size()));
    if (!is_symmetric) continue;
    firsts.Add(ids.second);
    seconds.Add(ids.first);
  }
  if (firsts.empty()) return absl::OkStatus();
  RowReader reader(*table.config);
  const auto take_row = [&](const pq::Row& row) {
    const std::optional<RowReader::Pair> read = reader.ReadPair(row);
    if (!read) return absl::OkStatus();
    const auto [source, target] =
        reconcile::Oriented(is_symmetric, read->ids.first, read->ids.second);
    Pair& pair = pairs[{std::string(source), std::string(target)}];
    pair.names_erased_user = read->names_erased_user;
    if (read->is_allowed)
      pair.time = reconcile::Earliest(pair.time.value_or(graph::Time()), read->time);
    return absl::OkStatus();
  };
  return database_.Scan(RowsByKeyQuery(schema_, table),
                        {pq::Text{firsts.text()}, pq::Text{seconds.text()}}, take_row);
}

}  // namespace mutuals::sync
