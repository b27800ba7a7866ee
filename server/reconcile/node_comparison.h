// Compares what is kept for each node: its visibility, labels and activity.
#pragma once

#include <set>
#include <string>

#include "server/reconcile/comparison.h"

namespace mutuals::reconcile {

// What a source speaks for. The rest is left as it is.
struct NodeScope {
  // Whether a node that the source lacks is erased. Otherwise it loses only what is in scope.
  bool existence = false;
  bool withdrawn = false;
  bool suggestible = false;
  bool usable_as_mutual = false;
  std::set<std::string> label_keys;
};

// That of a node of which nothing has been said.
v1::NodeState DefaultState(std::string_view node);

// Adds the changes that take a node from `on_server` to `wanted`, and says whether there are any.
absl::StatusOr<bool> AddNodeChanges(const NodeScope& scope, const v1::NodeState& wanted,
                                    const v1::NodeState& on_server, ChangeSet& changes);
absl::Status AddErasure(const std::string& node, ChangeSet& changes);

class NodeComparison : public Comparison {
 public:
  // Folds a later state of a node into an earlier one.
  using Merge = void (*)(const v1::NodeState& later, v1::NodeState& earlier);

  explicit NodeComparison(Merge merge) : merge_(merge) {}

  // May grow until Finish.
  NodeScope& scope() { return scope_; }

  // A label whose value is empty is absent.
  absl::Status AddWanted(const v1::NodeState& state);

  absl::Status ReadServer(const client::Client& client, const std::string& min_revision,
                          const std::stop_token& stop) override;

 private:
  absl::Status Compare(Spool wanted, const Spool& on_server, Difference& difference) override;
  absl::Status Remove(const v1::NodeState& on_server, Difference& difference) const;

  const Merge merge_;
  NodeScope scope_;
};

}  // namespace mutuals::reconcile
