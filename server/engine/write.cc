#include "server/engine/write.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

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

constexpr stored::Operation OwnSettingsOf(const Change& change) {
  return kVisibilityOperations[IndexOf(change.suggestible)][IndexOf(change.usable_as_mutual)];
}

constexpr bool IsDated(const Change& change) {
  return change.action == Action::kTouch ||
         (change.action == Action::kLink && change.relation == graph::Relation::kEdge &&
          change.time > graph::Time());
}

constexpr stored::Operation OperationFor(const Change& change) {
  switch (change.action) {
    case Action::kLink:
      return IsDated(change) ? stored::OPERATION_ADD_DATED_EDGE
                             : InfoOf(change.relation).stored_link;
    case Action::kUnlink:
      return InfoOf(change.relation).stored_unlink;
    case Action::kRetractEdge:
      return stored::OPERATION_RETRACT_EDGE;
    case Action::kSetVisibility:
      if (!change.withdrawn.has_value()) return OwnSettingsOf(change);
      return *change.withdrawn ? stored::OPERATION_WITHDRAW : stored::OPERATION_REINSTATE;
    case Action::kDeleteNode:
      return stored::OPERATION_DELETE_NODE;
    case Action::kSetLabels:
      return stored::OPERATION_SET_LABELS;
    case Action::kTouch:
      return stored::OPERATION_TOUCH;
    case Action::kDeleteGroup:
      return stored::OPERATION_DELETE_GROUP;
  }
  return stored::OPERATION_UNSPECIFIED;
}

// The inverse of OperationFor: by operation, its change less what the other columns hold.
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
  for (const bool withdrawn : {false, true}) {
    add({.action = Action::kSetVisibility, .withdrawn = withdrawn});
  }
  add({.action = Action::kLink, .time = graph::Time::max()});
  for (const Action action : {Action::kRetractEdge, Action::kDeleteNode, Action::kSetLabels,
                              Action::kTouch, Action::kDeleteGroup}) {
    add({.action = action});
  }
  return changes;
}();

// The field of `change` that is stored among the times, or null.
graph::Time Change::*TimeField(const Change& change) {
  if (IsDated(change)) return &Change::time;
  const bool snoozes =
      change.action == Action::kLink && change.relation == graph::Relation::kSnooze;
  return snoozes ? &Change::until : nullptr;
}

Write::Growth GrowthOf(const Change& change) {
  using Growth = Write::Growth;
  if (change.action == Action::kLink) {
    return InfoOf(change.relation).protective ? Growth::kProtection : Growth::kOrdinary;
  }
  if (change.action == Action::kTouch) return Growth::kOrdinary;
  const bool hides =
      change.suggestible == false || change.usable_as_mutual == false || change.withdrawn == true;
  const bool labels =
      !std::ranges::all_of(change.labels, &std::string_view::empty, &graph::Label::value);
  return hides || labels ? Growth::kProtection : Growth::kNone;
}

// Reads the columns of a write, one change after another. If they disagree, a change lacks a part.
class ColumnReader {
 public:
  explicit ColumnReader(const stored::Write& body) : body_(body), ids_(body.ids()) {
    if (body.label_counts().empty()) return;
    // Changes point into it, so it must never grow.
    labels_ = std::make_shared<std::vector<graph::Label>>();
    labels_->reserve(body.id_lengths_size() / 2);
  }

  // False if the columns disagree.
  bool Fill(Change& change) {
    change.source = NextText();
    if (change.source.empty()) return false;
    if (change.action == Action::kSetLabels) return FillLabels(change);
    if (change.withdrawn.has_value()) return FillOwnSettings(change);
    if (const auto field = TimeField(change)) {
      if (next_time_ == body_.times_size()) return false;
      change.*field = graph::Time(graph::Duration(body_.times(next_time_++)));
    }
    if (!change.names_pair()) return true;
    change.target = NextText();
    return !change.target.empty() &&
           (change.source != change.target || change.relation == graph::Relation::kMembership);
  }

  LabelBuffer labels() const { return labels_; }

 private:
  std::string_view NextText() {
    if (next_length_ == body_.id_lengths_size()) return {};
    const std::string_view text = ids_.substr(0, body_.id_lengths(next_length_++));
    ids_.remove_prefix(text.size());
    return text;
  }

  bool FillLabels(Change& change) {
    if (next_count_ == body_.label_counts_size()) return false;
    const size_t count = body_.label_counts(next_count_++);
    if (std::cmp_greater(2 * count, body_.id_lengths_size() - next_length_)) return false;
    for (size_t i = 0; i < count; ++i) labels_->push_back({NextText(), NextText()});
    change.labels = std::span(*labels_).last(count);
    return std::ranges::none_of(change.labels, &std::string_view::empty, &graph::Label::key);
  }

  bool FillOwnSettings(Change& change) {
    if (next_settings_ == body_.own_settings_size()) return false;
    const int operation = body_.own_settings(next_settings_++);
    if (operation < stored::OPERATION_SET_KEEP_KEEP ||
        operation > stored::OPERATION_SET_TRUE_TRUE) {
      return false;
    }
    change.suggestible = kChanges[operation]->suggestible;
    change.usable_as_mutual = kChanges[operation]->usable_as_mutual;
    return true;
  }

  const stored::Write& body_;
  std::string_view ids_;
  int next_length_ = 0;
  int next_time_ = 0;
  int next_count_ = 0;
  int next_settings_ = 0;
  std::shared_ptr<std::vector<graph::Label>> labels_;
};

}  // namespace

void Write::Add(const Change& change) {
  body.mutable_operations()->Add(OperationFor(change));
  body.add_id_lengths(change.source.size());
  if (change.names_pair()) body.add_id_lengths(change.target.size());
  body.mutable_ids()->append(change.source).append(change.target);
  if (const auto field = TimeField(change))
    body.add_times((change.*field).time_since_epoch().count());
  if (change.withdrawn.has_value()) body.add_own_settings(OwnSettingsOf(change));
  if (change.action == Action::kSetLabels) body.add_label_counts(change.labels.size());
  for (const auto& [key, value] : change.labels) {
    body.add_id_lengths(key.size());
    body.add_id_lengths(value.size());
    body.mutable_ids()->append(key).append(value);
    if (!value.empty() && !label_keys.contains(key)) label_keys.emplace(key);
  }
  growth = std::max(growth, GrowthOf(change));
  removes_edges |= change.action == Action::kUnlink && change.relation == graph::Relation::kEdge;
}

void Write::SetFeed(const std::string& name, const std::string& from, const Feed& to) {
  *body.mutable_feed() = ToStored(name, to);
  expected_feed_position = from;
}

void Write::InstallModel(const stored::Model& model) {
  body.add_operations(stored::OPERATION_INSTALL_MODEL);
  *body.mutable_model() = model;
}

void Write::SetPolicy(const graph::Policy& policy) {
  body.add_operations(stored::OPERATION_SET_POLICY);
  *body.mutable_policy() = ToStored(policy);
  growth = Growth::kProtection;
}

absl::StatusOr<LabelBuffer> DecodeChanges(const stored::Write& body, std::vector<Change>& changes) {
  if (body.has_model() || body.has_policy()) return nullptr;
  ColumnReader columns(body);
  for (const int operation : body.operations()) {
    if (operation < 0 || operation >= std::ssize(kChanges) || !kChanges[operation]) {
      return Error(Code::kFailedPrecondition,
                   "the log holds an operation ({}) from a newer version of Mutuals; upgrade this "
                   "server",
                   operation);
    }
    if (!columns.Fill(changes.emplace_back(*kChanges[operation]))) {
      return Error(Code::kDataLoss, "the log holds a malformed write");
    }
  }
  return columns.labels();
}

store::Format FormatOf(const stored::Record& record) {
  const auto is_original = [](const stored::Write& write) {
    return !write.feed().has_as_of() && std::ranges::all_of(write.operations(), [](int each) {
      return each <= stored::OPERATION_INSTALL_MODEL;
    });
  };
  return std::ranges::all_of(record.writes(), is_original) ? store::Format::kOriginal
                                                           : store::Format::kAudience;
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

graph::Policy FromStored(const stored::Policy& policy) {
  return {{policy.must_match().begin(), policy.must_match().end()},
          graph::Duration(policy.removal_cooldown())};
}

stored::Policy ToStored(const graph::Policy& policy) {
  stored::Policy result;
  result.mutable_must_match()->Assign(policy.must_match.begin(), policy.must_match.end());
  result.set_removal_cooldown(policy.removal_cooldown.count());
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

stored::Feed ToStored(const std::string& name, const Feed& feed) {
  stored::Feed result;
  result.set_name(name);
  result.set_position(feed.position);
  if (feed.as_of) result.set_as_of(feed.as_of->time_since_epoch().count());
  return result;
}

}  // namespace mutuals::engine
