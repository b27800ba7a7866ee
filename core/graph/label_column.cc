#include "core/graph/label_column.h"

#include <absl/container/flat_hash_map.h>

#include <array>

#include "core/graph/label_scan.h"
#include "core/graph/node_set_editor.h"

namespace mutuals::graph {

ValueId LabelColumn::Find(std::string_view text) const {
  const ValueId* id = ids_.Find(text);
  return id == nullptr ? kNoValue : *id;
}

void LabelColumn::Scan(ValueId id, std::vector<Node>& nodes) const {
  std::array<Node, kPageNodes + 2> found;
  for (size_t page = 0; page < pages_.size(); ++page) {
    if (!pages_[page]) continue;
    Node* const end =
        FindCells(pages_[page].get(), kPageNodes, width_, id, page * kPageNodes, found.data());
    nodes.insert(nodes.end(), found.data(), end);
  }
}

template <typename Edit>
void LabelColumn::EditNodes(Value& value, PendingVersion& pending, Edit&& edit) {
  if (std::exchange(value.edited_in, pending.version()) != pending.version()) {
    value.published_nodes = value.nodes;
  }
  // These lists are only ever read through, so the limit is one at which next to none has a bitmap.
  edit(NodeSetEditor(value.nodes, value.published_nodes, kMaxNodes, pending));
}

void LabelColumn::SetIndexed(bool indexed, PendingVersion& pending) {
  indexed_ = indexed;
  absl::flat_hash_map<ValueId, std::vector<Node>> nodes_by_value;
  for (Node node = 0; node < node_limit(); ++node) {
    if (const ValueId id = (*this)[node]; id != kNoValue) nodes_by_value[id].push_back(node);
  }
  for (const auto& entry : nodes_by_value) {
    EditNodes(values_.Edit(entry.first, pending), pending,
              [&](NodeSetEditor set) { indexed ? set.Assign(entry.second) : set.Clear(); });
  }
}

void LabelColumn::Set(Node node, std::string_view text, PendingVersion& pending) {
  if (const ValueId old = (*this)[node]; old != kNoValue) Release(old, node, pending);
  Store(node, text.empty() ? kNoValue : Acquire(text, node, pending), pending);
}

ValueId LabelColumn::Acquire(std::string_view text, Node node, PendingVersion& pending) {
  ValueId id = Find(text);
  if (id == kNoValue) ids_.Edit(text, pending) = id = UnusedId(pending);
  Value& value = values_.Edit(id, pending);
  if (value.count++ == 0) value.text = text;
  if (indexed_) EditNodes(value, pending, [&](NodeSetEditor set) { set.Insert(node); });
  ++size_;
  return id;
}

void LabelColumn::Release(ValueId id, Node node, PendingVersion& pending) {
  Value& value = values_.Edit(id, pending);
  if (indexed_) EditNodes(value, pending, [&](NodeSetEditor set) { set.Erase(node); });
  --size_;
  if (--value.count > 0) return;
  ids_.Erase(value.text, pending);
  values_.Erase(id, pending);
}

// Numbers are taken in a circle. Keeping an eighth of them free makes that search short.
ValueId LabelColumn::UnusedId(PendingVersion& pending) {
  if (values_.size() >= largest_id_ - largest_id_ / 8) Widen(pending);
  do {
    last_id_ = last_id_ % largest_id_ + 1;
  } while (values_.Find(last_id_) != nullptr);
  return last_id_;
}

void LabelColumn::Widen(PendingVersion& pending) {
  const LabelColumn narrow = *this;
  pending.Charge(pages_.size() * page_bytes());
  pages_.clear();
  largest_id_ |= largest_id_ << 8 * width_;
  width_ *= 2;
  for (Node node = 0; node < narrow.node_limit(); ++node) {
    if (narrow[node] != kNoValue) Store(node, narrow[node], pending);
  }
}

void LabelColumn::Store(Node node, ValueId id, PendingVersion& pending) {
  if (node >= node_limit()) pages_.resize(node / kPageNodes + 1);
  Page& page = pages_[node / kPageNodes];
  if (page.use_count() != 1) {
    const Page shared = std::exchange(page, Page(new uint8_t[page_bytes()]()));
    if (shared) {
      std::memcpy(page.get(), shared.get(), page_bytes());
      pending.Charge(page_bytes());
    }
  }
  const uint32_t word = htole32(id);
  std::memcpy(page.get() + node % kPageNodes * width_, &word, width_);
}

}  // namespace mutuals::graph
