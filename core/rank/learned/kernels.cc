#include "core/rank/learned/kernels.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/rank/learned/kernels.cc"
#include <hwy/foreach_target.h>
// This must come after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mutuals::rank::learned::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void ComputeSignals(const SignalExponents& exponents, std::span<const NodeStats> stats,
                    Signals* signals) {
  const hn::CappedTag<int32_t, kSignalCount> d;
  const hn::Rebind<float, decltype(d)> df;
  for (size_t lane = 0; lane < kSignalCount; lane += hn::Lanes(d)) {
    const auto base = hn::Load(d, &exponents.base[lane]);
    const auto share = hn::Load(d, &exponents.share[lane]);
    const auto mutuals = hn::Load(d, &exponents.mutuals[lane]);
    const auto degree = hn::Load(d, &exponents.degree[lane]);
    Signals* next = signals;
    for (const NodeStats& node_stats : stats) {
      const auto bits = hn::Add(hn::Add(base, hn::Mul(share, hn::Set(d, node_stats.share))),
                                hn::Add(hn::Mul(mutuals, hn::Set(d, node_stats.mutuals)),
                                        hn::Mul(degree, hn::Set(d, node_stats.degree))));
      hn::Store(hn::ConvertTo(d, hn::BitCast(df, bits)), d, &(*next++)[lane]);
    }
  }
}

void RateCloseness(std::span<const uint32_t> sums, int16_t* priorities) {
  const hn::CappedTag<uint32_t, kBlock> du;
  const hn::RebindToSigned<decltype(du)> d;
  const hn::RebindToFloat<decltype(du)> df;
  const hn::Rebind<int16_t, decltype(du)> narrow;
  for (size_t i = 0; i < sums.size(); i += hn::Lanes(d)) {
    const auto half = hn::BitCast(d, hn::ShiftRight<1>(hn::LoadU(du, sums.data() + i)));
    // The exponent and four bits of the mantissa are sixteenths of an octave.
    const auto log = hn::Sub(hn::BitCast(d, hn::ConvertTo(df, half)), hn::Set(d, kBitsOfOne));
    const auto priority = hn::Max(hn::ShiftRight<19>(log), hn::Set(d, 1));
    hn::StoreU(hn::DemoteTo(narrow, priority), narrow, priorities + i);
  }
}

size_t ChooseHighest(std::span<int16_t> priorities, size_t limit, Ties ties, uint16_t* chosen) {
  const hn::CappedTag<int16_t, kBlock> d;
  // Zeros stand in for what follows, until the end.
  std::array<int16_t, kBlock> following{};
  std::ranges::swap_ranges(following, std::span(priorities.data() + priorities.size(), kBlock));
  const auto above = [&](int16_t priority, size_t i) HWY_ATTR {
    return hn::Gt(hn::LoadU(d, priorities.data() + i), hn::Set(d, priority));
  };
  const auto too_many_above = [&](int16_t priority) HWY_ATTR {
    size_t found = 0;
    for (size_t i = 0; i < priorities.size(); i += hn::Lanes(d)) {
      found += hn::CountTrue(d, above(priority, i));
    }
    return found > limit;
  };
  // The highest priority that is left out, found a bit at a time.
  int16_t cut = 0;
  for (int bit = priorities.size() > limit ? kPriorityLimit / 2 : 0; bit > 0; bit /= 2) {
    cut += bit * too_many_above(cut + bit - 1);
  }
  if (ties == Ties::kIn && cut > 0) --cut;
  uint16_t* next = chosen;
  for (size_t i = 0; i < priorities.size(); i += hn::Lanes(d)) {
    // No wider than a block. GCC 12 can leave stray high bits when it widens an AVX-512 mask.
    static_assert(kBlock == 32);
    std::array<uint32_t, 2> words{};
    hn::StoreMaskBits(d, above(cut, i), reinterpret_cast<uint8_t*>(words.data()));
    for (uint32_t bits = words[0]; bits != 0; bits &= bits - 1)
      *next++ = i + std::countr_zero(bits);
  }
  std::ranges::copy(following, priorities.data() + priorities.size());
  return next - chosen;
}

HWY_FLATTEN void SumSignals(const graph::NodeSet& set, const uint16_t* indexes,
                            const Signals* signals, int32_t* sums) {
  const hn::CappedTag<int32_t, kSignalCount> d;
  for (size_t lane = 0; lane < kSignalCount; lane += hn::Lanes(d)) {
    const auto load = [&](size_t index) HWY_ATTR { return hn::Load(d, &signals[index][lane]); };
    auto sum = hn::Zero(d);
    set.ForEachRun([&](std::span<const graph::Node> run) HWY_ATTR {
      if (run.empty()) return;
      size_t i = 0;
      for (; i + 4 <= run.size(); i += 4) {
        sum = hn::Add(sum, hn::Add(hn::Add(load(indexes[run[i]]), load(indexes[run[i + 1]])),
                                   hn::Add(load(indexes[run[i + 2]]), load(indexes[run[i + 3]]))));
      }
      // A branch on where each list ends would cost more than loading zeros.
#pragma GCC unroll 3
      for (size_t step = 0; step < 3; ++step, ++i) {
        const size_t inside = -size_t{i < run.size()};
        sum = hn::Add(sum, load(indexes[run[i & inside]] & inside));
      }
    });
    hn::StoreU(sum, d, sums + lane);
  }
}

void ProbeSignals(graph::Bitmap set, std::span<const graph::Node> nodes, const Signals* signals,
                  int32_t* sums) {
  const hn::CappedTag<int32_t, kSignalCount> d;
  for (size_t lane = 0; lane < kSignalCount; lane += hn::Lanes(d)) {
    auto sum = hn::Zero(d);
    for (size_t i = 1; i < nodes.size(); ++i) {
      sum = hn::Add(sum, hn::Load(d, &signals[i & -size_t{set.Contains(nodes[i])}][lane]));
    }
    hn::StoreU(sum, d, sums + lane);
  }
}

void TakeLogarithms(std::span<const Counts> rows, FeatureRange range, Features* features) {
  const hn::CappedTag<float, kFeatureBlock> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto one = hn::Set(d, 1);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t lane = range.begin; lane < range.end; lane += hn::Lanes(d)) {
      const auto value = hn::Add(hn::ConvertTo(d, hn::LoadU(di, &rows[row][lane])), one);
      const auto bits = hn::Sub(hn::BitCast(di, value), hn::Set(di, kBitsOfOne));
      const auto rough = hn::Mul(hn::ConvertTo(d, bits), hn::Set(d, 1.0F / kOctave / kQuarters));
      // Between powers of two, this parabola brings the straight line within 0.008 of the curve.
      const auto part = hn::Sub(rough, hn::Floor(rough));
      const auto bulge = hn::Mul(hn::Mul(part, hn::Sub(one, part)), hn::Set(d, 0.3466F));
      hn::StoreU(hn::Add(rough, bulge), d, &features[row][lane]);
    }
  }
}

void Predict(const Network& network, std::span<const Features> rows, FeatureRange range,
             int32_t* outputs) {
  const hn::CappedTag<float, kHiddenUnits> d;
  const hn::RebindToSigned<decltype(d)> di;
  for (const Features& row : rows) {
    auto sum = hn::Zero(di);
    for (size_t lane = 0; lane < kHiddenUnits; lane += hn::Lanes(d)) {
      const auto term = [&](size_t f) HWY_ATTR {
        return hn::Mul(hn::LoadU(d, &network.input[f][lane]), hn::Set(d, row[f]));
      };
      auto unit = hn::LoadU(d, &network.bias[lane]);
#pragma GCC unroll 2
      for (size_t f = range.begin; f < range.end; f += 4) {
        unit = hn::Add(unit,
                       hn::Add(hn::Add(term(f), term(f + 1)), hn::Add(term(f + 2), term(f + 3))));
      }
      const auto weight = hn::Mul(hn::LoadU(d, &network.output[lane]), hn::Set(d, 1 / kOutputUnit));
      sum = hn::Add(sum, hn::ConvertTo(di, hn::Mul(hn::ZeroIfNegative(unit), weight)));
    }
    *outputs++ = hn::GetLane(hn::SumOfLanes(di, sum));
  }
}

}  // namespace mutuals::rank::learned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mutuals::rank::learned {

HWY_EXPORT(ComputeSignals);
HWY_EXPORT(RateCloseness);
HWY_EXPORT(ChooseHighest);
HWY_EXPORT(SumSignals);
HWY_EXPORT(ProbeSignals);
HWY_EXPORT(TakeLogarithms);
HWY_EXPORT(Predict);

void ComputeSignals(const SignalExponents& exponents, std::span<const NodeStats> stats,
                    Signals* signals) {
  HWY_DYNAMIC_DISPATCH(ComputeSignals)(exponents, stats, signals);
}

void RateCloseness(std::span<const uint32_t> sums, int16_t* priorities) {
  HWY_DYNAMIC_DISPATCH(RateCloseness)(sums, priorities);
}

size_t ChooseHighest(std::span<int16_t> priorities, size_t limit, Ties ties, uint16_t* chosen) {
  return HWY_DYNAMIC_DISPATCH(ChooseHighest)(priorities, limit, ties, chosen);
}

void SumSignals(const graph::NodeSet& set, const uint16_t* indexes, const Signals* signals,
                int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(SumSignals)(set, indexes, signals, sums);
}

void ProbeSignals(graph::Bitmap set, std::span<const graph::Node> nodes, const Signals* signals,
                  int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(ProbeSignals)(set, nodes, signals, sums);
}

void TakeLogarithms(std::span<const Counts> rows, FeatureRange range, Features* features) {
  HWY_DYNAMIC_DISPATCH(TakeLogarithms)(rows, range, features);
}

void Predict(const Network& network, std::span<const Features> rows, FeatureRange range,
             int32_t* outputs) {
  HWY_DYNAMIC_DISPATCH(Predict)(network, rows, range, outputs);
}

}  // namespace mutuals::rank::learned
#endif
