#include "core/rank/scratch.h"

#include "core/rank/search/buffers.h"

namespace mutuals::rank {
namespace {

template <typename T>
void FreeIfLarge(std::vector<T>& buffer) {
  constexpr size_t kKeptBytes = 1 << 20;
  if (buffer.capacity() * sizeof(T) > kKeptBytes) buffer = std::vector<T>();
}

}  // namespace

Scratch::Scratch() : buffers_(std::make_unique<Buffers>()) {}
Scratch::~Scratch() = default;

void Scratch::Trim() {
  FreeIfLarge(buffers_->vias);
  FreeIfLarge(buffers_->hubs);
  FreeIfLarge(buffers_->candidates);
  FreeIfLarge(buffers_->weights);
}

}  // namespace mutuals::rank
