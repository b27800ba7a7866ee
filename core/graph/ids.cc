#include "core/graph/ids.h"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include <absl/hash/hash.h>

namespace mutuals::graph {
namespace {

constexpr size_t kMinTableCapacity = 64;
// Below this a huge page would be mostly waste.
constexpr size_t kMinDenseCapacity = 1 << 16;

}  // namespace

uint32_t IdTable::Hash(std::string_view id) {
  // Seeded anew in each process, so that callers cannot choose ids that collide. For a
  // std::string_view, Debian's Abseil would use the standard library's hash, which is not.
  return static_cast<uint32_t>(absl::Hash<absl::string_view>()({id.data(), id.size()}));
}

IdTable::IdTable(size_t capacity)
    : mask_(capacity - 1),
      slots_(capacity, capacity < kMinDenseCapacity ? Occupancy::kSparse : Occupancy::kDense) {
  slots_.GrowTo(capacity);
}

void IdTable::Insert(uint32_t hash, Node node) {
  for (size_t index = hash & mask_;; index = (index + 1) & mask_) {
    const uint64_t slot = slots_[index].load(std::memory_order_relaxed);
    if (slot != kEmpty && slot != kErased) continue;
    used_ += slot == kEmpty;
    slots_[index].store(uint64_t{hash} << 32 | (node + 1), std::memory_order_release);
    return;
  }
}

void IdTable::Erase(uint32_t hash, Node node) {
  size_t index = hash & mask_;
  while (NodeIn(slots_[index].load(std::memory_order_relaxed)) != node) index = (index + 1) & mask_;
  slots_[index].store(kErased, std::memory_order_release);
}

std::unique_ptr<IdTable> IdTable::Resized(size_t count) const {
  auto table = std::make_unique<IdTable>(std::bit_ceil(std::max(2 * count, kMinTableCapacity)));
  for (size_t index = 0; index <= mask_; ++index) {
    const uint64_t slot = slots_[index].load(std::memory_order_relaxed);
    if (slot != kEmpty && slot != kErased) table->Insert(slot >> 32, NodeIn(slot));
  }
  return table;
}

void Ids::Cell::Set(std::string_view id) {
  if (id.size() <= bytes_.size()) {
    std::ranges::copy(id, bytes_.begin());
    short_size_ = id.size();
    return;
  }
  char* const data = new char[id.size()];
  const uint32_t size = id.size();
  std::ranges::copy(id, data);
  std::memcpy(bytes_.data(), &data, sizeof(data));
  std::memcpy(bytes_.data() + sizeof(data), &size, sizeof(size));
  short_size_ = kLong;
}

void Ids::Cell::Clear() {
  if (short_size_ == kLong) delete[] text().data();
  *this = {};
}

Ids::Ids() : table_(std::make_shared<IdTable>(kMinTableCapacity)) {}

Ids::~Ids() {
  for (Node node = 0; node < limit_; ++node) cells_[node].Clear();
}

Node Ids::Add(std::string_view id, uint32_t hash) {
  if (table_->crowded()) Reserve(size());
  if (free_.empty()) SkipTo(limit_);
  const Node node = free_.back();
  free_.pop_back();
  cells_[node].Set(id);
  table_->Insert(hash, node);
  return node;
}

void Ids::SkipTo(Node node) {
  if (node >= kMaxNodes) throw std::length_error("too many nodes");
  cells_.GrowTo(node + 1);
  while (limit_ <= node) free_.push_back(limit_++);
}

void Ids::Remove(Node node) {
  table_->Erase(IdTable::Hash((*this)[node]), node);
  cells_[node].Clear();
  free_.push_back(node);
}

}  // namespace mutuals::graph
