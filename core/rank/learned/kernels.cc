#include "core/rank/learned/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/rank/learned/kernels.cc"
#include <hwy/foreach_target.h>
// This must come after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mutuals::rank::learned::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void ApplyLaws(const PowerLaws& laws, std::span<const Standing> standings, Signals* signals) {
  const hn::CappedTag<float, kSignalCount> d;
  const hn::RebindToSigned<decltype(d)> di;
  const hn::RebindToUnsigned<decltype(d)> du;
  // In bits, as RoughLog2 before it divides.
  const auto log = [&](float x) HWY_ATTR {
    return hn::ConvertTo(d, hn::Sub(hn::BitCast(di, hn::Set(d, x)), hn::Set(di, kBitsOfOne)));
  };
  for (size_t lane = 0; lane < kSignalCount; lane += hn::Lanes(d)) {
    const auto scale = hn::Mul(hn::LoadU(d, &laws.scale[lane]), hn::Set(d, kBitsPerOctave));
    const auto share = hn::LoadU(d, &laws.share[lane]);
    const auto mutuals = hn::LoadU(d, &laws.mutuals[lane]);
    const auto degree = hn::LoadU(d, &laws.degree[lane]);
    Signals* next = signals;
    for (const Standing& standing : standings) {
      const auto exponent = hn::Add(
          hn::Add(scale, hn::Mul(share, log(standing.share))),
          hn::Add(hn::Mul(mutuals, log(standing.mutuals)), hn::Mul(degree, log(standing.degree))));
      const auto bits = hn::Add(hn::ConvertTo(di, exponent), hn::Set(di, kBitsOfOne));
      hn::Store(hn::BitCast(du, hn::ConvertTo(di, hn::BitCast(d, bits))), du, &(*next++)[lane]);
    }
  }
}

void SumSignals(std::span<const graph::Node> nodes, const uint16_t* places, const Signals* signals,
                Signals& sum) {
  const hn::CappedTag<uint32_t, kSignalCount> d;
  for (size_t lane = 0; lane < kSignalCount; lane += hn::Lanes(d)) {
    const auto load = [&](size_t i)
                          HWY_ATTR { return hn::Load(d, &signals[places[nodes[i]]][lane]); };
    auto total = hn::Load(d, &sum[lane]);
    size_t i = 0;
    for (; i + 4 <= nodes.size(); i += 4) {
      total =
          hn::Add(total, hn::Add(hn::Add(load(i), load(i + 1)), hn::Add(load(i + 2), load(i + 3))));
    }
    for (; i < nodes.size(); ++i) total = hn::Add(total, load(i));
    hn::Store(total, d, &sum[lane]);
  }
}

void TakeLogarithms(std::span<Features> rows) {
  static_assert(kFeatureCount % 8 == 0);
  const hn::CappedTag<float, 8> d;
  const hn::RebindToSigned<decltype(d)> di;
  const auto one = hn::Set(d, 1);
  for (Features& row : rows) {
    for (size_t lane = 0; lane < kFeatureCount; lane += hn::Lanes(d)) {
      const auto bits = hn::BitCast(di, hn::Add(hn::LoadU(d, &row[lane]), one));
      const auto log = hn::ConvertTo(d, hn::Sub(bits, hn::Set(di, kBitsOfOne)));
      const auto rough = hn::Mul(log, hn::Set(d, 1 / kBitsPerOctave));
      // Between powers of two, this parabola brings the straight line within 0.008 of the curve.
      const auto part = hn::Sub(rough, hn::Floor(rough));
      const auto bulge = hn::Mul(hn::Mul(part, hn::Sub(one, part)), hn::Set(d, 0.3466F));
      hn::StoreU(hn::Add(rough, bulge), d, &row[lane]);
    }
  }
}

void Predict(const Weights& weights, std::span<const Features> rows, float* outputs) {
  const hn::CappedTag<float, kHiddenUnits> d;
  for (const Features& row : rows) {
    Weights::Layer terms;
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
      hn::StoreU(hn::Mul(hn::ZeroIfNegative(unit), hn::LoadU(d, &weights.output[lane])), d,
                 &terms[lane]);
    }
    // Highway's own sum of lanes adds in an order that depends on the instruction set.
#pragma GCC unroll 4
    for (size_t half = kHiddenUnits / 2; half > 0; half /= 2) {
#pragma GCC unroll 8
      for (size_t i = 0; i < half; ++i) terms[i] += terms[i + half];
    }
    *outputs++ = terms[0];
  }
}

}  // namespace mutuals::rank::learned::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mutuals::rank::learned {

HWY_EXPORT(ApplyLaws);
HWY_EXPORT(SumSignals);
HWY_EXPORT(TakeLogarithms);
HWY_EXPORT(Predict);

void ApplyLaws(const PowerLaws& laws, std::span<const Standing> standings, Signals* signals) {
  HWY_DYNAMIC_DISPATCH(ApplyLaws)(laws, standings, signals);
}

void SumSignals(std::span<const graph::Node> nodes, const uint16_t* places, const Signals* signals,
                Signals& sum) {
  HWY_DYNAMIC_DISPATCH(SumSignals)(nodes, places, signals, sum);
}

void TakeLogarithms(std::span<Features> rows) { HWY_DYNAMIC_DISPATCH(TakeLogarithms)(rows); }

void Predict(const Weights& weights, std::span<const Features> rows, float* outputs) {
  HWY_DYNAMIC_DISPATCH(Predict)(weights, rows, outputs);
}

}  // namespace mutuals::rank::learned
#endif
