// Every node's labels as of one version, and the policy that refers to them.
//
// Threading: as for a PersistentMap.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/graph/label_column.h"

namespace mutuals::graph {

class Labels {
 public:
  // One for each key that some node has, in the order of the keys.
  std::span<const std::shared_ptr<LabelColumn>> columns() const { return columns_; }
  // Null if no node has `key`. The columns of the policy's keys are indexed.
  const LabelColumn* Find(std::string_view key) const;
  // In the order of their keys.
  std::vector<Label> Of(Node node) const;
  bool AnyOn(Node node) const;

  const Policy& policy() const { return *policy_; }

  // The rest is for the writer. Each returns whether it changed anything.

  bool Set(Node node, Label label, PendingVersion& pending);
  bool Clear(Node node, PendingVersion& pending);
  bool SetPolicy(const Policy& policy, PendingVersion& pending);

 private:
  bool MustMatch(std::string_view key) const;

  std::vector<std::shared_ptr<LabelColumn>> columns_;
  std::shared_ptr<const Policy> policy_ = std::make_shared<const Policy>();
};

}  // namespace mutuals::graph
