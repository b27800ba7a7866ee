#include "core/graph/node_set_editor.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace mutuals::graph {
namespace {

// A set gets a bitmap once it holds this share of all nodes, where the bitmap is eight times the
// size of the list. Few sets in a large graph do, and they carry most of its two-hop paths.
constexpr uint64_t kBitmapShare = 256;
// Shorter lists are scanned faster than a bitmap can be set up.
constexpr uint64_t kMinBitmapSize = 256;

// A run's capacity follows from its size, so it is not stored: 4, 8, 24, 32, 48, 64, 96...
// Short runs grow fastest, because moving one costs more than the room that it wastes.
uint32_t CapacityFor(uint32_t size) {
  if (size <= 8) return (size + 3) / 4 * 4;
  if (size <= 24) return 24;
  const uint32_t power = std::bit_ceil(size);
  return size <= power / 4 * 3 ? power / 4 * 3 : power;
}

uint32_t StampOf(const PendingVersion& pending) { return pending.version() % Run::kVersions; }

// A copy of `members` with room for `room` of them.
Run NewRun(std::span<const Node> members, uint32_t room, Node lowest,
           const PendingVersion& pending) {
  Node* copy = room == 0 ? nullptr : new Node[CapacityFor(room)];
  std::ranges::copy(members, copy);
  return {copy, static_cast<uint32_t>(members.size()), true, StampOf(pending), lowest};
}

void RetireRun(const Run& run, PendingVersion& pending) {
  if (run.fresh) {
    delete[] run.members;
  } else if (run.members != nullptr) {
    pending.RetireArray(run.members, CapacityFor(run.size));
  }
}

void Reallocate(Run& run, uint32_t room, PendingVersion& pending) {
  RetireRun(std::exchange(run, NewRun(run.span(), room, run.lowest, pending)), pending);
}

void Append(Run& run, Node node, PendingVersion& pending) {
  if (run.size == CapacityFor(run.size)) Reallocate(run, run.size + 1, pending);
  run.members[run.size++] = node;
  run.version = StampOf(pending);
}

void Remove(Run& run, Node node, PendingVersion& pending) {
  const size_t index = Find(run.span(), node);
  const Node last = run.members[--run.size];
  if (!run.fresh || run.size == CapacityFor(run.size)) Reallocate(run, run.size, pending);
  if (index < run.size) run.members[index] = last;
  run.version = StampOf(pending);
}

void RetireDirectory(const Directory& directory, PendingVersion& pending) {
  pending.Retire(&directory, sizeof(Directory) + directory.runs.size() * sizeof(Run) +
                                 directory.pages.size() * sizeof(void*));
}

}  // namespace

void NodeSetEditor::Insert(Node node) {
  if (!set_.wide() && set_.size() < kMaxRunSize && !DeservesBitmap(set_.size() + 1)) {
    Run run = OnlyRun();
    Append(run, node, pending_);
    set_.data_ = run.members;
    SetSize(set_.size() + 1);
    return;
  }
  Directory& directory = EditDirectory();
  size_t index = directory.RunFor(node);
  if (directory.runs[index].size == kMaxRunSize) {
    Split(directory, index);
    index = directory.RunFor(node);
  }
  Append(directory.runs[index], node, pending_);
  SetSize(set_.size() + 1);
  if (set_.has_bitmap()) {
    FlipBit(directory, node);
  } else if (DeservesBitmap(set_.size())) {
    AddBitmap(directory);
  }
}

void NodeSetEditor::Erase(Node node) {
  if (!set_.wide()) {
    Run run = OnlyRun();
    Remove(run, node, pending_);
    set_.data_ = run.members;
    SetSize(set_.size() - 1);
    return;
  }
  Directory& directory = EditDirectory();
  const size_t index = directory.RunFor(node);
  Remove(directory.runs[index], node, pending_);
  MergeIfShort(directory, index);
  SetSize(set_.size() - 1);
  if (set_.has_bitmap()) FlipBit(directory, node);
  if (!set_.has_bitmap() && directory.runs.size() == 1) {
    RetireDirectory(directory, pending_);
    // A copy, because the run may be shared, and a narrow set has no flag to say so.
    Run run = directory.runs.front();
    Reallocate(run, run.size, pending_);
    set_.data_ = run.members;
    SetFlag(NodeSet::kWide, false);
  }
}

void NodeSetEditor::Clear() {
  if (set_.wide()) {
    Directory& directory = EditDirectory();
    for (const Run& run : directory.runs) RetireRun(run, pending_);
    DropBitmap(directory);
    RetireDirectory(directory, pending_);
  } else {
    RetireRun(OnlyRun(), pending_);
  }
  set_.data_ = nullptr;
  SetSize(0);
  SetFlag(NodeSet::kWide, false);
}

void NodeSetEditor::Assign(std::span<const Node> members) {
  const auto first = members.first(std::min<size_t>(members.size(), kMaxRunSize));
  set_.data_ = NewRun(first, first.size(), 0, pending_).members;
  SetSize(first.size());
  if (members.size() == first.size() && !DeservesBitmap(members.size())) return;

  Directory& directory = EditDirectory();
  for (size_t start = first.size(); start < members.size(); start += kMaxRunSize) {
    const auto part = members.subspan(start, std::min<size_t>(members.size() - start, kMaxRunSize));
    directory.runs.push_back(NewRun(part, part.size(), part.front(), pending_));
  }
  SetSize(members.size());
  if (DeservesBitmap(members.size())) AddBitmap(directory);
}

bool NodeSetEditor::DeservesBitmap(uint64_t size) const {
  return size >= kMinBitmapSize && size * kBitmapShare >= node_limit_;
}

Run NodeSetEditor::OnlyRun() const {
  return {static_cast<Node*>(set_.data_), set_.size(), !shared(), StampOf(pending_), 0};
}

Directory& NodeSetEditor::EditDirectory() {
  if (!set_.wide()) {
    set_.data_ = new Directory{.runs = {OnlyRun()}};
    SetFlag(NodeSet::kWide, true);
  } else if (shared()) {
    RetireDirectory(set_.directory(), pending_);
    auto* copy = new Directory(set_.directory());
    for (Run& run : copy->runs) run.fresh = false;
    set_.data_ = copy;
  }
  auto& directory = *static_cast<Directory*>(set_.data_);
  // The set has shrunk or the graph has grown. The margin stops a set at the threshold from
  // rebuilding its bitmap on every write.
  if (!DeservesBitmap(uint64_t{set_.size()} * 5 / 4)) DropBitmap(directory);
  return directory;
}

void NodeSetEditor::Split(Directory& directory, size_t index) {
  Run& run = directory.runs[index];
  std::array<Node, kMaxRunSize> members;
  std::ranges::copy(run.span(), members.begin());
  constexpr uint32_t kHalf = kMaxRunSize / 2;
  std::ranges::nth_element(members, members.begin() + kHalf);

  RetireRun(run, pending_);
  run = NewRun(std::span(members).first(kHalf), kHalf, run.lowest, pending_);
  directory.runs.insert(directory.runs.begin() + index + 1,
                        NewRun(std::span(members).last(kHalf), kHalf, members[kHalf], pending_));
}

void NodeSetEditor::MergeIfShort(Directory& directory, size_t index) {
  if (directory.runs.size() == 1) return;
  const size_t left_index = index == 0 ? 0 : index - 1;
  Run& left = directory.runs[left_index];
  const Run& right = directory.runs[left_index + 1];
  const uint32_t size = left.size + right.size;
  if (size > kMaxRunSize / 2 && directory.runs[index].size > 0) return;

  Reallocate(left, size, pending_);
  std::ranges::copy(right.span(), left.members + left.size);
  left.size = size;
  RetireRun(right, pending_);
  directory.runs.erase(directory.runs.begin() + left_index + 1);
}

void NodeSetEditor::FlipBit(Directory& directory, Node node) {
  const size_t index = node / BitmapPage::kNodes;
  if (index >= directory.pages.size()) directory.pages.resize(index + 1, &kEmptyPage);
  const BitmapPage*& page = directory.pages[index];
  if (page == &kEmptyPage || page == &published_.bitmap().page(index)) {
    if (page != &kEmptyPage) pending_.Retire(page);
    page = new BitmapPage(*page);
  }
  const_cast<BitmapPage*>(page)->words[node % BitmapPage::kNodes / 64] ^= uint64_t{1} << node % 64;
}

void NodeSetEditor::AddBitmap(Directory& directory) {
  set_.ForEach([&](Node node) { FlipBit(directory, node); });
  SetFlag(NodeSet::kHasBitmap, true);
}

void NodeSetEditor::DropBitmap(Directory& directory) {
  for (const BitmapPage* page : directory.pages) {
    if (page != &kEmptyPage) pending_.Retire(page);
  }
  directory.pages.clear();
  SetFlag(NodeSet::kHasBitmap, false);
}

}  // namespace mutuals::graph
