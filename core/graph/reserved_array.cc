#include "core/graph/reserved_array.h"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace mutuals::graph {
namespace {

constexpr size_t kHugePageBytes = 2 << 20;

size_t RoundUpToHugePage(size_t bytes) {
  return (bytes + kHugePageBytes - 1) / kHugePageBytes * kHugePageBytes;
}

}  // namespace

Reservation::Reservation(size_t bytes, Occupancy occupancy)
    : mapped_bytes_(RoundUpToHugePage(bytes) + kHugePageBytes),
      mapping_(mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
      data_(mapping_) {
  if (mapping_ == MAP_FAILED) throw std::bad_alloc();
  size_t space = mapped_bytes_;
  std::align(kHugePageBytes, bytes, data_, space);
  madvise(data_, space, occupancy == Occupancy::kDense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Reservation::~Reservation() { munmap(mapping_, mapped_bytes_); }

void Reservation::MakeUsable(size_t bytes) {
  if (bytes <= usable_bytes_) return;
  bytes = RoundUpToHugePage(bytes);
  if (mprotect(data_, bytes, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  usable_bytes_ = bytes;
}

}  // namespace mutuals::graph
