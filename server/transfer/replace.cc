#include "server/transfer/replace.h"

#include "server/base/wall_clock.h"
#include "server/client/graph_kind.h"
#include "server/reconcile/node_comparison.h"
#include "server/reconcile/pair_comparison.h"

namespace mutuals::transfer {
namespace {

absl::Status AddPair(graph::Relation relation, const edgelist::Pair& pair,
                     reconcile::PairComparison& comparison) {
  // The server rounds the end of a snooze up to a microsecond.
  const absl::Duration since_1970 =
      TimeOf(relation, pair).value_or(absl::UnixEpoch()) - absl::UnixEpoch();
  const graph::Time time(absl::ToChronoMicroseconds(
      absl::Ceil(std::max(since_1970, absl::ZeroDuration()), absl::Microseconds(1))));
  if (relation == graph::Relation::kSnooze && time <= WallClockNow()) return absl::OkStatus();
  return comparison.AddWanted(pair.source, pair.target, time);
}

// Also widens the comparison's scope to what the row speaks of.
absl::Status AddNode(const v1::Change& change, reconcile::NodeComparison& comparison) {
  reconcile::NodeScope& scope = comparison.scope();
  if (change.has_set_labels()) {
    v1::NodeState state = reconcile::DefaultState(change.set_labels().node());
    *state.mutable_labels() = change.set_labels().labels();
    for (const auto& [key, value] : state.labels()) scope.label_keys.insert(key);
    return comparison.AddWanted(state);
  }
  const v1::Visibility& visibility = change.set_visibility();
  v1::NodeState state = reconcile::DefaultState(visibility.node());
  scope.suggestible |= visibility.has_suggestible();
  scope.usable_as_mutual |= visibility.has_usable_as_mutual();
  if (visibility.has_suggestible()) state.set_suggestible(visibility.suggestible());
  if (visibility.has_usable_as_mutual()) state.set_usable_as_mutual(visibility.usable_as_mutual());
  return comparison.AddWanted(state);
}

// A later row wins, as in a plain import.
void Overwrite(const v1::NodeState& later, v1::NodeState& earlier) {
  earlier.set_suggestible(later.suggestible());
  earlier.set_usable_as_mutual(later.usable_as_mutual());
  for (const auto& [key, value] : later.labels()) (*earlier.mutable_labels())[key] = value;
}

absl::Status QueueWrites(reconcile::ChangeSet changes, PreparedImport& prepared) {
  client::RequestEncoder encoder;
  while (!changes.empty()) {
    RETURN_IF_ERROR(reconcile::Encode(changes.TakeWrite(), encoder));
    RETURN_IF_ERROR(prepared.Queue(encoder));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PreparedImport> PrepareReplacement(const client::Client& client,
                                                  const ImportFile& file, bool allow_shrink,
                                                  ProgressFn progress) {
  ASSIGN_OR_RETURN(const auto stats, client.Call(&client::Stub::GetStats, {}));
  const graph::Relation relation = file.options.relation;
  reconcile::PairComparison pairs(client::KindOf(stats), relation);
  reconcile::NodeComparison nodes(Overwrite);
  const auto add_pair = [&](const edgelist::Pair& pair) { return AddPair(relation, pair, pairs); };
  const auto add_node = [&](const v1::Change& change) { return AddNode(change, nodes); };
  // Hiding must come before unhiding.
  PreparedImport prepared = {.is_ordered = file.table.has_value()};
  ASSIGN_OR_RETURN(prepared.summary, ReadImportFile(file, stats, add_pair, add_node, progress));

  reconcile::Comparison& comparison =
      file.table ? static_cast<reconcile::Comparison&>(nodes) : pairs;
  RETURN_IF_ERROR(comparison.ReadServer(client, stats.revision(), {}));
  ASSIGN_OR_RETURN(reconcile::Difference difference, comparison.Finish({}));
  if (!allow_shrink) difference.GuardAgainstShrinking();
  // That is what a dump leaves if it fails at once.
  if (!allow_shrink && prepared.summary.is_blank) difference.WithholdRemovals();
  prepared.drift = difference.drift;
  RETURN_IF_ERROR(QueueWrites(difference.TakeChanges(), prepared));
  return prepared;
}

}  // namespace mutuals::transfer
