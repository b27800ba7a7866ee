#include "server/engine/write.h"

#include <optional>

namespace mutuals::engine {
namespace {

using graph::Change;

// Operations come in regular groups: link and unlink for each relation, then visibility as two
// digits in base three.
constexpr int kFirstLink = stored::OPERATION_ADD_EDGE;
constexpr int kFirstVisibility = stored::OPERATION_SET_KEEP_KEEP;
constexpr std::optional<bool> kSettings[] = {std::nullopt, false, true};

int Digit(std::optional<bool> setting) { return setting ? 1 + *setting : 0; }

int OperationFor(const Change& change) {
  if (change.names_pair()) {
    return kFirstLink + 2 * static_cast<int>(change.relation) +
           (change.action == Change::Action::kUnlink);
  }
  if (change.action == Change::Action::kDeleteNode) return stored::OPERATION_DELETE_NODE;
  return kFirstVisibility + 3 * Digit(change.suggestible) + Digit(change.usable_as_mutual);
}

Change ChangeFor(int operation) {
  if (operation < stored::OPERATION_DELETE_NODE) {
    const int index = operation - kFirstLink;
    return {.action = index % 2 == 0 ? Change::Action::kLink : Change::Action::kUnlink,
            .relation = static_cast<graph::Relation>(index / 2)};
  }
  if (operation == stored::OPERATION_DELETE_NODE) return {.action = Change::Action::kDeleteNode};
  const int digits = operation - kFirstVisibility;
  return {.action = Change::Action::kSetVisibility,
          .suggestible = kSettings[digits / 3],
          .usable_as_mutual = kSettings[digits % 3]};
}

}  // namespace

void Write::Add(const Change& change) {
  body.mutable_operations()->Add(OperationFor(change));
  body.add_id_lengths(change.source.size());
  if (change.names_pair()) body.add_id_lengths(change.target.size());
  body.mutable_ids()->append(change.source).append(change.target);
  grows |= change.action == Change::Action::kLink || change.suggestible == false ||
           change.usable_as_mutual == false;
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
    if (operation < kFirstLink || operation > stored::OPERATION_SET_TRUE_TRUE) {
      return Error(Code::kFailedPrecondition,
                   "the log holds an operation ({}) from a newer version of Mutuals; upgrade this "
                   "server",
                   operation);
    }
    Change& change = changes.emplace_back(ChangeFor(operation));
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

}  // namespace mutuals::engine
