#include "core/rank/search/kernels.h"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/rank/search/kernels.cc"
#include <hwy/foreach_target.h>
// This must come after foreach_target.h.
#include <hwy/highway.h>

static_assert(std::endian::native == std::endian::little, "bitmap words are read as bytes");

HWY_BEFORE_NAMESPACE();
namespace mutuals::rank::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// At most 64 lanes, so that a mask fits in a word and four vectors in a block.
template <typename Counter>
using Tag = hn::CappedTag<Counter, 64>;

template <typename D, typename V>
HWY_INLINE V AddWhereSet(D d, V sum, V units, const uint64_t* words, size_t bit) {
  const uint64_t shifted = hn::Lanes(d) < 8 ? words[bit / 64] >> bit % 64 : 0;
  const auto* bytes = hn::Lanes(d) < 8 ? reinterpret_cast<const uint8_t*>(&shifted)
                                       : reinterpret_cast<const uint8_t*>(words) + bit / 8;
  return hn::IfThenElse(hn::LoadMaskBits(d, bytes), hn::Add(sum, units), sum);
}

// Four vectors of counters stay in registers while a group of hubs is added to them.
template <typename Counter>
HWY_INLINE void AddPages(std::span<const Via> hubs, size_t page, Counter* counters, size_t size) {
  constexpr size_t kGroup = 32;
  const Tag<Counter> d;
  const size_t lanes = hn::Lanes(d);
  std::array<const uint64_t*, kGroup> words;
  std::array<Counter, kGroup> units;
  while (!hubs.empty()) {
    size_t count = 0;
    for (; count < kGroup && !hubs.empty(); hubs = hubs.subspan(1)) {
      const graph::BitmapPage& bits = hubs.front().out.bitmap().page(page);
      words[count] = bits.words.data();
      units[count] = static_cast<Counter>(hubs.front().units);
      count += &bits != &graph::kEmptyPage;
    }
    for (size_t at = 0; count > 0 && at < size; at += 4 * lanes) {
      auto first = hn::Load(d, counters + at);
      auto second = hn::Load(d, counters + at + lanes);
      auto third = hn::Load(d, counters + at + 2 * lanes);
      auto fourth = hn::Load(d, counters + at + 3 * lanes);
      for (size_t hub = 0; hub < count; ++hub) {
        const auto step = hn::Set(d, units[hub]);
        first = AddWhereSet(d, first, step, words[hub], at);
        second = AddWhereSet(d, second, step, words[hub], at + lanes);
        third = AddWhereSet(d, third, step, words[hub], at + 2 * lanes);
        fourth = AddWhereSet(d, fourth, step, words[hub], at + 3 * lanes);
      }
      hn::Store(first, d, counters + at);
      hn::Store(second, d, counters + at + lanes);
      hn::Store(third, d, counters + at + 2 * lanes);
      hn::Store(fourth, d, counters + at + 3 * lanes);
    }
  }
}

// The lanes of 64 counters that are above `threshold`, as bits.
template <typename D, typename V, typename Counter>
HWY_INLINE uint64_t BitsAbove(D d, const Counter* counters, V threshold) {
  uint64_t all = 0;
  HWY_UNROLL(4)
  for (size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
    uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Gt(hn::Load(d, counters + lane), threshold),
                      reinterpret_cast<uint8_t*>(&bits));
    all |= bits << lane;
  }
  return all;
}

template <typename Counter>
HWY_INLINE size_t SweepBlocks(Counter* counters, size_t& position, size_t end, Counter cutoff,
                              size_t wanted, Hit* hits) {
  const Tag<Counter> d;
  const auto threshold = hn::Set(d, static_cast<Counter>(cutoff - 1));
  size_t count = 0;
  size_t start = position;
  for (; start < end && count < wanted; start += kCounterBlock) {
    Counter* const block = counters + start;
    auto highest = hn::Zero(d);
    HWY_UNROLL(16)
    for (size_t at = 0; at < kCounterBlock; at += hn::Lanes(d)) {
      highest = hn::Max(highest, hn::Load(d, block + at));
    }
    if (!hn::AllFalse(d, hn::Gt(highest, threshold))) {
      for (size_t at = 0; at < kCounterBlock; at += 64) {
        for (uint64_t bits = BitsAbove(d, block + at, threshold); bits != 0; bits &= bits - 1) {
          const size_t index = at + std::countr_zero(bits);
          hits[count++] = {static_cast<Node>(start + index), block[index]};
        }
      }
    }
    HWY_UNROLL(16)
    for (size_t at = 0; at < kCounterBlock; at += hn::Lanes(d)) {
      hn::Store(hn::Zero(d), d, block + at);
    }
  }
  position = start;
  return count;
}

// Highway dispatches only plain functions, so these take the counters' width as a number.

void AddPagesOfWidth(size_t width, std::span<const Via> hubs, size_t page, void* counters,
                     size_t size) {
  if (width == 1) AddPages(hubs, page, static_cast<uint8_t*>(counters), size);
  if (width == 2) AddPages(hubs, page, static_cast<uint16_t*>(counters), size);
  if (width == 4) AddPages(hubs, page, static_cast<uint32_t*>(counters), size);
}

size_t SweepOfWidth(size_t width, void* counters, size_t* position, size_t end, uint32_t cutoff,
                    size_t wanted, Hit* hits) {
  if (width == 1) {
    return SweepBlocks<uint8_t>(static_cast<uint8_t*>(counters), *position, end, cutoff, wanted,
                                hits);
  }
  if (width == 2) {
    return SweepBlocks<uint16_t>(static_cast<uint16_t*>(counters), *position, end, cutoff, wanted,
                                 hits);
  }
  return SweepBlocks(static_cast<uint32_t*>(counters), *position, end, cutoff, wanted, hits);
}

}  // namespace mutuals::rank::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mutuals::rank {

HWY_EXPORT(AddPagesOfWidth);
HWY_EXPORT(SweepOfWidth);

template <typename Counter>
void AddBitmapPages(std::span<const Via> hubs, size_t page, Counter* counters, size_t size) {
  HWY_DYNAMIC_DISPATCH(AddPagesOfWidth)(sizeof(Counter), hubs, page, counters, size);
}

template <typename Counter>
size_t Sweep(Counter* counters, size_t& position, size_t end, Counter cutoff, size_t wanted,
             Hit* hits) {
  return HWY_DYNAMIC_DISPATCH(SweepOfWidth)(sizeof(Counter), counters, &position, end, cutoff,
                                            wanted, hits);
}

template void AddBitmapPages(std::span<const Via>, size_t, uint8_t*, size_t);
template void AddBitmapPages(std::span<const Via>, size_t, uint16_t*, size_t);
template void AddBitmapPages(std::span<const Via>, size_t, uint32_t*, size_t);
template size_t Sweep(uint8_t*, size_t&, size_t, uint8_t, size_t, Hit*);
template size_t Sweep(uint16_t*, size_t&, size_t, uint16_t, size_t, Hit*);
template size_t Sweep(uint32_t*, size_t&, size_t, uint32_t, size_t, Hit*);

}  // namespace mutuals::rank
#endif
