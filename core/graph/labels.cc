#include "core/graph/labels.h"

#include <algorithm>

namespace mutuals::graph {
namespace {

std::string_view KeyOf(const std::shared_ptr<LabelColumn>& column) { return column->key(); }

LabelColumn& Edit(std::shared_ptr<LabelColumn>& column, PendingVersion& pending) {
  return Unshare(column, column->bytes(), pending);
}

}  // namespace

const LabelColumn* Labels::Find(std::string_view key) const {
  const auto found = std::ranges::find(columns_, key, KeyOf);
  return found == columns_.end() ? nullptr : found->get();
}

std::vector<Label> Labels::Of(Node node) const {
  std::vector<Label> labels;
  for (const auto& column : columns_) {
    const ValueId id = (*column)[node];
    if (id != kNoValue) labels.push_back({column->key(), column->Text(id)});
  }
  return labels;
}

bool Labels::AnyOn(Node node) const {
  return std::ranges::any_of(columns_,
                             [&](const auto& column) { return (*column)[node] != kNoValue; });
}

bool Labels::Set(Node node, Label label, PendingVersion& pending) {
  auto place = std::ranges::lower_bound(columns_, label.key, {}, KeyOf);
  if (place == columns_.end() || KeyOf(*place) != label.key) {
    if (label.value.empty()) return false;
    place = columns_.insert(place, std::make_shared<LabelColumn>(label.key));
    (*place)->SetIndexed(MustMatch(label.key), pending);
  }
  const ValueId old = (**place)[node];
  if (label.value == (old == kNoValue ? "" : (*place)->Text(old))) return false;
  Edit(*place, pending).Set(node, label.value, pending);
  if ((*place)->size() == 0) columns_.erase(place);
  return true;
}

bool Labels::Clear(Node node, PendingVersion& pending) {
  bool changed = false;
  for (auto& column : columns_) {
    if ((*column)[node] == kNoValue) continue;
    Edit(column, pending).Set(node, "", pending);
    changed = true;
  }
  std::erase_if(columns_, [](const auto& column) { return column->size() == 0; });
  return changed;
}

bool Labels::SetPolicy(const Policy& policy, PendingVersion& pending) {
  if (policy == *policy_) return false;
  policy_ = std::make_shared<const Policy>(policy);
  for (auto& column : columns_) {
    const bool wanted = MustMatch(column->key());
    if (column->indexed() != wanted) Edit(column, pending).SetIndexed(wanted, pending);
  }
  return true;
}

bool Labels::MustMatch(std::string_view key) const {
  return std::ranges::find(policy_->must_match, key) != policy_->must_match.end();
}

}  // namespace mutuals::graph
