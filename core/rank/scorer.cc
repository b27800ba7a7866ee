#include "core/rank/scorer.h"

#include <array>
#include <cmath>
#include <numbers>

namespace mutuals::rank {
namespace {

Weight Reciprocal(double divisor) { return static_cast<int64_t>(1 / kWeightUnit / divisor); }

// Nearly every degree is this small.
const std::array<Weight, 4096> kAdamicAdarWeights = [] {
  std::array<Weight, 4096> weights{};
  for (size_t degree = 2; degree < weights.size(); ++degree) {
    weights[degree] = Reciprocal(PortableLog(degree));
  }
  return weights;
}();

}  // namespace

std::string_view NameOf(Scorer scorer) {
  constexpr std::string_view kNames[] = {"common_neighbors",        "jaccard",
                                         "resource_allocation",     "adamic_adar",
                                         "preferential_attachment", "learned"};
  return kNames[static_cast<size_t>(scorer)];
}

double PortableLog(double x) {
  int exponent = 0;
  double mantissa = std::frexp(x, &exponent);
  if (mantissa < std::numbers::sqrt2 / 2) {
    mantissa *= 2;
    --exponent;
  }
  // ln m = 2 (t + t^3/3 + t^5/5 + ...). As |t| < 0.172, ten terms reach a double's precision.
  const double t = (mantissa - 1) / (mantissa + 1);
  double series = 0;
#pragma GCC unroll 10
  for (int power = 19; power > 0; power -= 2) series = series * (t * t) + 1.0 / power;
  return exponent * std::numbers::ln2 + 2 * t * series;
}

Weight WeightOf(Scorer scorer, uint32_t degree) {
  if (scorer == Scorer::kResourceAllocation) return Reciprocal(degree);
  return degree < kAdamicAdarWeights.size() ? kAdamicAdarWeights[degree]
                                            : Reciprocal(PortableLog(degree));
}

}  // namespace mutuals::rank
