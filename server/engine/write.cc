#include "server/engine/write.h"

#include <algorithm>
#include <array>
#include <optional>

#include "server/base/relations.h"

namespace mutuals::engine {
namespace {

using graph::Change;
using Action = Change::Action;

// By `suggestible`, then by `usable_as_mutual`, each as its index in kSettings.
constexpr std::optional<bool> kSettings[] = {std::nullopt, false, true};
constexpr stored::Operation kVisibilityOperations[3][3] = {
    {stored::OPERATION_SET_KEEP_KEEP, stored::OPERATION_SET_KEEP_FALSE,
     stored::OPERATION_SET_KEEP_TRUE},
    {stored::OPERATION_SET_FALSE_KEEP, stored::OPERATION_SET_FALSE_FALSE,
     stored::OPERATION_SET_FALSE_TRUE},
    {stored::OPERATION_SET_TRUE_KEEP, stored::OPERATION_SET_TRUE_FALSE,
     stored::OPERATION_SET_TRUE_TRUE}};

constexpr int IndexOf(std::optional<bool> setting) { return setting ? 1 + *setting : 0; }

constexpr stored::Operation OperationFor(const Change& change) {
  switch (change.action) {
    case Action::kLink:
      return InfoOf(change.relation).stored_link;
    case Action::kUnlink:
      return InfoOf(change.relation).stored_unlink;
    case Action::kSetVisibility:
      return kVisibilityOperations[IndexOf(change.suggestible)][IndexOf(change.usable_as_mutual)];
    case Action::kDeleteNode:
      return stored::OPERATION_DELETE_NODE;
  }
  return stored::OPERATION_UNSPECIFIED;
}

// The inverse of OperationFor: by operation, its change less the ids.
const auto kChanges = [] {
  std::array<std::optional<Change>, stored::Operation_ARRAYSIZE> changes;
  const auto add = [&](const Change& change) { changes[OperationFor(change)] = change; };
  for (const graph::Relation relation : graph::kRelations) {
    add({.action = Action::kLink, .relation = relation});
    add({.action = Action::kUnlink, .relation = relation});
  }
  for (const std::optional<bool> suggestible : kSettings) {
    for (const std::optional<bool> usable : kSettings) {
      add({.action = Action::kSetVisibility,
           .suggestible = suggestible,
           .usable_as_mutual = usable});
    }
  }
  add({.action = Action::kDeleteNode});
  return changes;
}();

Write::Growth GrowthOf(const Change& change) {
  using Growth = Write::Growth;
  if (change.action == Action::kLink) {
    return InfoOf(change.relation).protective ? Growth::kProtection : Growth::kOrdinary;
  }
  const bool hides = change.suggestible == false || change.usable_as_mutual == false;
  return hides ? Growth::kProtection : Growth::kNone;
}

}  // namespace

void Write::Add(const Change& change) {
  body.mutable_operations()->Add(OperationFor(change));
  body.add_id_lengths(change.source.size());
  if (change.names_pair()) body.add_id_lengths(change.target.size());
  body.mutable_ids()->append(change.source).append(change.target);
  growth = std::max(growth, GrowthOf(change));
}

void Write::SetFeed(const std::string& name, const std::string& from, const std::string& to) {
  body.mutable_feed()->set_name(name);
  body.mutable_feed()->set_position(to);
  expected_feed_position = from;
}

void Write::InstallModel(const stored::Model& model) {
  body.add_operations(stored::OPERATION_INSTALL_MODEL);
  *body.mutable_model() = model;
}

absl::Status DecodeChanges(const stored::Write& body, std::vector<Change>& changes) {
  if (body.has_model()) return absl::OkStatus();
  std::string_view ids = body.ids();
  int next_length = 0;
  // Empty if the columns disagree.
  const auto next_id = [&]() -> std::string_view {
    if (next_length == body.id_lengths_size()) return {};
    const std::string_view id = ids.substr(0, body.id_lengths(next_length++));
    ids.remove_prefix(id.size());
    return id;
  };

  for (const int operation : body.operations()) {
    if (operation < 0 || operation >= std::ssize(kChanges) || !kChanges[operation]) {
      return Error(Code::kFailedPrecondition,
                   "the log holds an operation ({}) from a newer version of Mutuals; upgrade this "
                   "server",
                   operation);
    }
    Change& change = changes.emplace_back(*kChanges[operation]);
    change.source = next_id();
    if (change.names_pair()) change.target = next_id();
    if (change.source.empty() ||
        (change.names_pair() && (change.target.empty() || change.source == change.target))) {
      return Error(Code::kDataLoss, "the log holds a malformed write");
    }
  }
  return absl::OkStatus();
}

store::Position FromStored(const stored::Position& position) {
  return {position.history(), position.sequence(), position.stamp()};
}

stored::Position ToStored(const store::Position& position) {
  stored::Position result;
  result.set_history(position.history);
  result.set_sequence(position.sequence);
  result.set_stamp(position.stamp);
  return result;
}

Epoch FromStored(const stored::Epoch& epoch) {
  return {epoch.id(), epoch.first_sequence(), epoch.instance()};
}

stored::Epoch ToStored(const Epoch& epoch) {
  stored::Epoch result;
  result.set_id(epoch.id);
  result.set_first_sequence(epoch.first_sequence);
  result.set_instance(epoch.instance);
  return result;
}

}  // namespace mutuals::engine
