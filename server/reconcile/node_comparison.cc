#include "server/reconcile/node_comparison.h"

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <algorithm>

namespace mutuals::reconcile {
namespace {

absl::Status Add(Partitions& partitions, const v1::NodeState& state) {
  return partitions.Add(absl::HashOf(state.node()), {state.node(), state.SerializeAsString()});
}

absl::Status Parse(const Spool::Record& record, v1::NodeState& state) {
  return state.ParseFromArray(record.second.data(), static_cast<int>(record.second.size()))
             ? absl::OkStatus()
             : absl::DataLossError("a temporary file is damaged");
}

std::string_view LabelOf(const v1::NodeState& state, const std::string& key) {
  const auto found = state.labels().find(key);
  return found == state.labels().end() ? std::string_view() : found->second;
}

// Sets those settings in `change` that are to become `visible`.
void CompareVisibility(const NodeScope& scope, const v1::NodeState& wanted,
                       const v1::NodeState& on_server, bool visible, v1::Change& change) {
  const auto visibility = [&] {
    change.mutable_set_visibility()->set_node(wanted.node());
    return change.mutable_set_visibility();
  };
  if (scope.withdrawn && wanted.withdrawn() != on_server.withdrawn() &&
      wanted.withdrawn() != visible) {
    visibility()->set_withdrawn(!visible);
  }
  if (wanted.withdrawn()) return;
  // The server does not show a withdrawn node's own settings.
  const auto must_set = [&](bool (v1::NodeState::*setting)() const) {
    return (wanted.*setting)() == visible &&
           (on_server.withdrawn() || (on_server.*setting)() != visible);
  };
  if (scope.suggestible && must_set(&v1::NodeState::suggestible)) {
    visibility()->set_suggestible(visible);
  }
  if (scope.usable_as_mutual && must_set(&v1::NodeState::usable_as_mutual)) {
    visibility()->set_usable_as_mutual(visible);
  }
}

void CompareLabels(const NodeScope& scope, const v1::NodeState& wanted,
                   const v1::NodeState& on_server, v1::Change& change) {
  for (const std::string& key : scope.label_keys) {
    const std::string_view value = LabelOf(wanted, key);
    if (value == LabelOf(on_server, key)) continue;
    change.mutable_set_labels()->set_node(wanted.node());
    (*change.mutable_set_labels()->mutable_labels())[key] = value;
  }
}

// Whether the node has anything that the source could take away.
bool HasAnything(const NodeScope& scope, const v1::NodeState& state) {
  return scope.existence || (scope.suggestible && !state.suggestible()) ||
         (scope.usable_as_mutual && !state.usable_as_mutual()) ||
         std::ranges::any_of(scope.label_keys,
                             [&](const std::string& key) { return state.labels().contains(key); });
}

}  // namespace

v1::NodeState DefaultState(std::string_view node) {
  v1::NodeState state;
  state.mutable_node()->assign(node);
  state.set_suggestible(true);
  state.set_usable_as_mutual(true);
  return state;
}

absl::StatusOr<bool> AddNodeChanges(const NodeScope& scope, const v1::NodeState& wanted,
                                    const v1::NodeState& on_server, ChangeSet& changes) {
  v1::Change hide;
  v1::Change label;
  v1::Change touch;
  v1::Change show;
  CompareVisibility(scope, wanted, on_server, /*visible=*/false, hide);
  CompareVisibility(scope, wanted, on_server, /*visible=*/true, show);
  CompareLabels(scope, wanted, on_server, label);
  if (wanted.last_active().seconds() > on_server.last_active().seconds()) {
    touch.mutable_touch()->set_node(wanted.node());
    *touch.mutable_touch()->mutable_time() = wanted.last_active();
  }
  bool differs = false;
  for (const auto& [phase, change] :
       {std::pair(Phase::kProtect, &hide), std::pair(Phase::kProtect, &label),
        std::pair(Phase::kAdd, &touch), std::pair(Phase::kRelease, &show)}) {
    if (change->kind_case() == v1::Change::KIND_NOT_SET) continue;
    RETURN_IF_ERROR(changes.ChangeNode(phase, wanted.node(), *change));
    differs = true;
  }
  return differs;
}

absl::Status AddErasure(const std::string& node, ChangeSet& changes) {
  v1::Change change;
  change.set_delete_node(node);
  return changes.ChangeNode(Phase::kErase, node, change);
}

absl::Status NodeComparison::AddWanted(const v1::NodeState& state) { return Add(wanted_, state); }

absl::Status NodeComparison::ReadServer(const client::Client& client,
                                        const std::string& min_revision,
                                        const std::stop_token& stop) {
  v1::ListNodesRequest request;
  request.set_with_state(true);
  request.set_min_revision(min_revision);
  return client.Read(&client::Stub::ListNodes, request, [&](const v1::ListNodesResponse& part) {
    for (const v1::NodeState& state : part.states()) RETURN_IF_ERROR(Add(on_server_, state));
    return CheckStop(stop);
  });
}

absl::Status NodeComparison::Compare(Spool wanted, const Spool& on_server, Difference& difference) {
  absl::flat_hash_map<std::string, v1::NodeState> missing;
  v1::NodeState state;
  const auto gather = [&](const Spool::Record& node) {
    RETURN_IF_ERROR(Parse(node, state));
    const auto [entry, is_new] = missing.try_emplace(state.node(), state);
    if (!is_new) merge_(state, entry->second);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(wanted.ForEach(gather));

  Drift& drift = difference.drift;
  const auto change = [&](const v1::NodeState& to, const v1::NodeState& from, uint64_t& count) {
    ASSIGN_OR_RETURN(const bool differs, AddNodeChanges(scope_, to, from, difference.others));
    count += differs;
    return absl::OkStatus();
  };
  const auto match = [&](const Spool::Record& node) {
    RETURN_IF_ERROR(Parse(node, state));
    drift.on_server += HasAnything(scope_, state);
    const auto entry = missing.extract(state.node());
    return entry ? change(entry.mapped(), state, drift.changed) : Remove(state, difference);
  };
  RETURN_IF_ERROR(on_server.ForEach(match));
  for (const auto& [id, to] : missing) RETURN_IF_ERROR(change(to, DefaultState(id), drift.added));
  return absl::OkStatus();
}

absl::Status NodeComparison::Remove(const v1::NodeState& on_server, Difference& difference) const {
  if (!HasAnything(scope_, on_server)) return absl::OkStatus();
  ++difference.drift.removed;
  if (scope_.existence) return AddErasure(on_server.node(), difference.removals);
  return AddNodeChanges(scope_, DefaultState(on_server.node()), on_server, difference.removals)
      .status();
}

}  // namespace mutuals::reconcile
