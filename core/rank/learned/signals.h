// What each node near the viewer tells the candidates that it links to.
//
// A node w is described by three numbers: its degree d(w); its mutuals with the viewer x; and its
// share, the chance that a random walk of two steps from x ends at w. Each signal is a product of
// their powers. Summed over a candidate's followers, the signals of x's friends weigh its two-step
// paths, and those of second-hop nodes weigh its three-step paths. The latter find the candidate
// whom people like x link to, even if few of x's own friends do.
//
// Every signal is a distribution over the nodes times factors of at most one, so no sum can
// overflow.
#pragma once

#include <span>

#include "core/rank/learned/kernels.h"

namespace mutuals::rank::learned {

// A whole distribution in fixed point. It leaves room for the error of rough powers.
inline constexpr int kWholeBits = 30;

// Exponents are whole numbers of quarters.
struct SignalFormula {
  // The exponents of the node's own numbers.
  float share = 0;
  float mutuals = 0;
  float degree = 0;
  // Those of |out(x)| and of the number of two-step paths.
  float following = 0;
  float paths = 0;
  float scale = kWholeBits;
};

// A friend's `mutuals` is one more than its count, which may be zero.
inline constexpr SignalFormula kFirstHopSignals[] = {
    {.scale = 0},                                    // Common neighbours.
    {.degree = -1, .following = -1},                 // Resource allocation.
    {.degree = -0.5, .following = -1},               // A gentler discount, like Adamic-Adar's.
    {.share = 1, .degree = -0.5},                    // Friends who know x's other friends.
    {.mutuals = 1, .degree = -1, .following = -1},   // Friends whose circle lies within x's.
    {.mutuals = -1, .degree = -1, .following = -1},  // Friends who stand apart from the others.
};

inline constexpr SignalFormula kSecondHopSignals[] = {
    // A random walk of three steps, with none, half or all of the last step's discount.
    {.share = 1},
    {.share = 1, .degree = -0.5},
    {.share = 1, .degree = -1},
    // The nearest second-hop nodes, and any that have few other friends.
    {.share = 2, .degree = -0.5},
    {.degree = -1, .paths = -1},
    // Second-hop nodes whose circle overlaps x's, by ever stricter measures.
    {.share = 1, .mutuals = 1, .degree = -1},
    {.share = 2, .mutuals = 1, .degree = -1.5},
    {.mutuals = 2, .degree = -1, .paths = -1},
    {.mutuals = 3, .degree = -1.5, .following = -1, .paths = -1},
    // Their plain number.
    {.scale = 0},
};

// The signal that counts mutuals, and the first of the second-hop nodes'.
inline constexpr size_t kMutualSignal = 0;
inline constexpr size_t kSecondHopSignalsBegin = std::size(kFirstHopSignals);
static_assert(kSecondHopSignalsBegin + std::size(kSecondHopSignals) == kSignalCount);

// Lays out formulas for the kernel from signal `first` on. The other signals come to zero.
class SignalTable {
 public:
  constexpr SignalTable(std::span<const SignalFormula> formulas, size_t first) {
    for (size_t i = first; const SignalFormula& formula : formulas) {
      const float octaves = formula.scale - formula.share * kWholeBits;
      exponents_.base[i] = kBitsOfOne + InQuarters(octaves) * kOctave;
      exponents_.share[i] = InQuarters(formula.share);
      exponents_.mutuals[i] = InQuarters(formula.mutuals);
      exponents_.degree[i] = InQuarters(formula.degree);
      following_[i] = InQuarters(formula.following);
      paths_[i++] = InQuarters(formula.paths);
    }
  }

  SignalExponents For(RoughLog following, RoughLog paths) const {
    SignalExponents exponents = exponents_;
    for (size_t i = 0; i < kSignalCount; ++i) {
      exponents.base[i] += following_[i] * following + paths_[i] * paths;
    }
    return exponents;
  }

 private:
  static constexpr int32_t InQuarters(float x) { return static_cast<int32_t>(x * kQuarters); }

  SignalExponents exponents_{};
  Signals following_{};
  Signals paths_{};
};

inline constexpr SignalTable kFirstHopTable(kFirstHopSignals, 0);
inline constexpr SignalTable kSecondHopTable(kSecondHopSignals, kSecondHopSignalsBegin);

}  // namespace mutuals::rank::learned
