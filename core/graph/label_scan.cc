#include "core/graph/label_scan.h"

#include <endian.h>

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/graph/label_scan.cc"
#include <hwy/foreach_target.h>
// This must come after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mutuals::graph::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Cell>
HWY_INLINE Node* FindCellsOf(const uint8_t* bytes, size_t count, Cell wanted, Node first,
                             Node* found) {
  const hn::CappedTag<Cell, 64> d;
  const auto* const cells = reinterpret_cast<const Cell*>(bytes);
  for (size_t block = 0; block < count; block += 64) {
    uint64_t matches = 0;
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      uint64_t bits = 0;
      hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, cells + block + lane), hn::Set(d, wanted)),
                        reinterpret_cast<uint8_t*>(&bits));
      matches |= bits << lane;
    }
    // Two at a time, found or not, so that a block seldom takes a branch that cannot be predicted.
    Node* const end = found + std::popcount(matches);
    do {
      for (int i = 0; i < 2; ++i, matches &= matches - 1)
        *found++ = first + block + std::countr_zero(matches);
    } while (matches != 0);
    found = end;
  }
  return found;
}

Node* FindCells(const uint8_t* cells, size_t count, size_t width, uint32_t wanted, Node first,
                Node* found) {
  if (width == 1) return FindCellsOf<uint8_t>(cells, count, wanted, first, found);
  if (width == 2) return FindCellsOf<uint16_t>(cells, count, htole16(wanted), first, found);
  return FindCellsOf<uint32_t>(cells, count, htole32(wanted), first, found);
}

}  // namespace mutuals::graph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mutuals::graph {

HWY_EXPORT(FindCells);

Node* FindCells(const uint8_t* cells, size_t count, size_t width, uint32_t wanted, Node first,
                Node* found) {
  return HWY_DYNAMIC_DISPATCH(FindCells)(cells, count, width, wanted, first, found);
}

}  // namespace mutuals::graph
#endif
