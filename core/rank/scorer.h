// The five formulas. For a viewer x, a candidate y and their mutuals M:
//
//   common neighbours        |M|
//   Jaccard                  |M| / (|out(x)| + |in(y)| - |M|)
//   resource allocation      the sum over M of 1 / d(z)
//   Adamic-Adar              the sum over M of 1 / ln d(z)
//   preferential attachment  |out(x)| * |in(y)|
//
// Sums are taken in fixed point, so that the order of their terms cannot change an answer.
#pragma once

#include <cstdint>
#include <string_view>

namespace mutuals::rank {

enum class Scorer : uint8_t {
  kCommonNeighbors,
  kJaccard,
  kResourceAllocation,
  kAdamicAdar,
  kPreferentialAttachment,
  // Not a formula: it ranks by Query::model.
  kLearned,
};

inline constexpr Scorer kFormulas[] = {Scorer::kCommonNeighbors, Scorer::kJaccard,
                                       Scorer::kResourceAllocation, Scorer::kAdamicAdar,
                                       Scorer::kPreferentialAttachment};

inline constexpr Scorer kScorers[] = {Scorer::kCommonNeighbors,        Scorer::kJaccard,
                                      Scorer::kResourceAllocation,     Scorer::kAdamicAdar,
                                      Scorer::kPreferentialAttachment, Scorer::kLearned};

// As in "adamic_adar".
std::string_view NameOf(Scorer scorer);

// The natural logarithm of a positive number, with the same bits on every machine. The C library
// does not promise that.
double PortableLog(double x);

// What one mutual adds to a sum, in units of 2^-62. That leaves 32 significant bits even for a
// mutual with a billion neighbours.
using Weight = uint64_t;
inline constexpr double kWeightUnit = 0x1p-62;

// For resource allocation or Adamic-Adar. `degree` is at least 2.
Weight WeightOf(Scorer scorer, uint32_t degree);

class WeightSum {
 public:
  void Add(Weight weight) { total_ += weight; }

  double score() const {
    const auto high = static_cast<int64_t>(total_ >> 62);
    const auto low = static_cast<int64_t>(total_ & ((uint64_t{1} << 62) - 1));
    return static_cast<double>(high) + static_cast<double>(low) * kWeightUnit;
  }

 private:
  __uint128_t total_ = 0;
};

inline uint32_t TotalNeighbors(uint32_t mutuals, uint32_t following, uint32_t followers) {
  return following + followers - mutuals;
}

inline double Jaccard(uint32_t mutuals, uint32_t following, uint32_t followers) {
  if (mutuals == 0) return 0;
  return static_cast<double>(mutuals) / TotalNeighbors(mutuals, following, followers);
}

inline double PreferentialAttachment(uint32_t following, uint32_t followers) {
  return static_cast<double>(following) * followers;
}

// Whether a formula sums weights. The others depend only on how many mutuals there are.
inline bool IsSum(Scorer formula) {
  return formula == Scorer::kResourceAllocation || formula == Scorer::kAdamicAdar;
}

inline double ScoreOfCount(Scorer formula, uint32_t mutuals, uint32_t following,
                           uint32_t followers) {
  if (formula == Scorer::kCommonNeighbors) return mutuals;
  if (formula == Scorer::kJaccard) return Jaccard(mutuals, following, followers);
  return PreferentialAttachment(following, followers);
}

}  // namespace mutuals::rank
