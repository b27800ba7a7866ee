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

int16_t ChooseHighest(std::span<int16_t> priorities, size_t limit, uint16_t* chosen,
                      size_t& count) {
  const hn::CappedTag<int16_t, kBlock> d;
  std::fill_n(priorities.data() + priorities.size(), kBlock, 0);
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
  uint16_t* next = chosen;
  for (size_t i = 0; i < priorities.size(); i += hn::Lanes(d)) {
    uint64_t bits = 0;
    hn::StoreMaskBits(d, above(cut, i), reinterpret_cast<uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) *next++ = i + std::countr_zero(bits);
  }
  count = next - chosen;
  return cut;
}

HWY_FLATTEN void SumSignals(const graph::NodeSet& set, const uint16_t* indexes,
                            const Signals* signals, Counts& row) {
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
    hn::StoreU(sum, d, &row[lane]);
  }
}

void ProbeSignals(graph::Bitmap set, std::span<const graph::Node> nodes, const Signals* signals,
                  Counts& row) {
  const hn::CappedTag<int32_t, kSignalCount> d;
  for (size_t lane = 0; lane < kSignalCount; lane += hn::Lanes(d)) {
    auto sum = hn::Zero(d);
    for (size_t i = 1; i < nodes.size(); ++i) {
      sum = hn::Add(sum, hn::Load(d, &signals[i & -size_t{set.Contains(nodes[i])}][lane]));
    }
    hn::StoreU(sum, d, &row[lane]);
  }
}

void TakeLogarithms(std::span<const Counts> rows, Features* features) {
  static_assert(kFeatureCount % 8 == 0);
  const hn::CappedTag<float, 8> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto one = hn::Set(d, 1);
  for (size_t row = 0; row < rows.size(); ++row) {
#pragma GCC unroll 3
    for (size_t lane = 0; lane < kFeatureCount; lane += hn::Lanes(d)) {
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

void Predict(const Weights& weights, std::span<const Features> rows, int32_t* outputs) {
  const hn::CappedTag<float, kHiddenUnits> d;
  const hn::RebindToSigned<decltype(d)> di;
  for (const Features& row : rows) {
    auto sum = hn::Zero(di);
    for (size_t lane = 0; lane < kHiddenUnits; lane += hn::Lanes(d)) {
      const auto term = [&](size_t f) HWY_ATTR {
        return hn::Mul(hn::LoadU(d, &weights.input[f][lane]), hn::Set(d, row[f]));
      };
      auto unit = hn::LoadU(d, &weights.bias[lane]);
#pragma GCC unroll 8
      for (size_t f = 0; f < kFeatureCount; f += 4) {
        unit = hn::Add(unit,
                       hn::Add(hn::Add(term(f), term(f + 1)), hn::Add(term(f + 2), term(f + 3))));
      }
      const auto weight = hn::Mul(hn::LoadU(d, &weights.output[lane]), hn::Set(d, 1 / kOutputUnit));
      sum = hn::Add(sum, hn::ConvertTo(di, hn::Mul(hn::ZeroIfNegative(unit), weight)));
    }
    *outputs++ = hn::GetLane(hn::SumOfLanes(di, sum));
  }
}

void CountGreater(std::span<const int32_t> outputs, int32_t* counts) {
  const hn::CappedTag<int32_t, kBlock> d;
  for (size_t i = 0; i < outputs.size(); i += hn::Lanes(d)) {
    const auto own = hn::LoadU(d, outputs.data() + i);
    auto count = hn::Zero(d);
    for (const int32_t other : outputs) {
      count = hn::Sub(count, hn::VecFromMask(d, hn::Gt(hn::Set(d, other), own)));
    }
    hn::StoreU(count, d, counts + i);
  }
}

}  // namespace mutuals::rank::learned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mutuals::rank::learned {

HWY_EXPORT(ComputeSignals);
HWY_EXPORT(ChooseHighest);
HWY_EXPORT(SumSignals);
HWY_EXPORT(ProbeSignals);
HWY_EXPORT(TakeLogarithms);
HWY_EXPORT(Predict);
HWY_EXPORT(CountGreater);

void ComputeSignals(const SignalExponents& exponents, std::span<const NodeStats> stats,
                    Signals* signals) {
  HWY_DYNAMIC_DISPATCH(ComputeSignals)(exponents, stats, signals);
}

int16_t ChooseHighest(std::span<int16_t> priorities, size_t limit, uint16_t* chosen,
                      size_t& count) {
  return HWY_DYNAMIC_DISPATCH(ChooseHighest)(priorities, limit, chosen, count);
}

void SumSignals(const graph::NodeSet& set, const uint16_t* indexes, const Signals* signals,
                Counts& row) {
  HWY_DYNAMIC_DISPATCH(SumSignals)(set, indexes, signals, row);
}

void ProbeSignals(graph::Bitmap set, std::span<const graph::Node> nodes, const Signals* signals,
                  Counts& row) {
  HWY_DYNAMIC_DISPATCH(ProbeSignals)(set, nodes, signals, row);
}

void TakeLogarithms(std::span<const Counts> rows, Features* features) {
  HWY_DYNAMIC_DISPATCH(TakeLogarithms)(rows, features);
}

void Predict(const Weights& weights, std::span<const Features> rows, int32_t* outputs) {
  HWY_DYNAMIC_DISPATCH(Predict)(weights, rows, outputs);
}

void CountGreater(std::span<const int32_t> outputs, int32_t* counts) {
  HWY_DYNAMIC_DISPATCH(CountGreater)(outputs, counts);
}

}  // namespace mutuals::rank::learned
#endif
