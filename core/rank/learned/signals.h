// What each node near the viewer tells the candidates that it links to.
//
// A node w is described by three numbers: its degree d(w); its mutuals with the viewer x; and its
// share, the chance that a random walk of two steps from x ends at w. Each signal is a product of
// their powers. Summed over a candidate's followers, the signals of x's friends weigh its two-step
// paths, and those of strangers weigh its three-step paths. The latter find the candidate whom
// people like x link to, even if few of x's own friends do.
//
// Every law is a distribution over the nodes times factors of at most one, so no sum can overflow.
#pragma once

#include <span>

#include "core/rank/learned/kernels.h"

namespace mutuals::rank::learned {

// A whole distribution in fixed point. It leaves room for the error of rough powers.
inline constexpr int kWholeBits = 30;

// Exponents are whole numbers of quarters.
struct Law {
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
inline constexpr Law kFriendLaws[] = {
    {.scale = 0},                                    // Common neighbours.
    {.degree = -1, .following = -1},                 // Resource allocation.
    {.degree = -0.5, .following = -1},               // A gentler discount, like Adamic-Adar's.
    {.share = 1, .degree = -0.5},                    // Friends who know x's other friends.
    {.mutuals = 1, .degree = -1, .following = -1},   // Friends whose circle lies within x's.
    {.mutuals = -1, .degree = -1, .following = -1},  // Friends who stand apart from the others.
};

inline constexpr Law kStrangerLaws[] = {
    // A random walk of three steps, with none, half or all of the last step's discount.
    {.share = 1},
    {.share = 1, .degree = -0.5},
    {.share = 1, .degree = -1},
    // The nearest strangers, and any that have few other friends.
    {.share = 2, .degree = -0.5},
    {.degree = -1, .paths = -1},
    // Strangers whose circle overlaps x's, by ever stricter measures.
    {.share = 1, .mutuals = 1, .degree = -1},
    {.share = 2, .mutuals = 1, .degree = -1.5},
    {.mutuals = 2, .degree = -1, .paths = -1},
    {.mutuals = 3, .degree = -1.5, .following = -1, .paths = -1},
};

// The signal that counts mutuals, the first of the strangers', and one that the pool sends itself.
inline constexpr size_t kMutualSignal = 0;
inline constexpr size_t kFirstStrangerSignal = std::size(kFriendLaws);
inline constexpr size_t kPoolSignal = kFirstStrangerSignal + std::size(kStrangerLaws);
static_assert(kPoolSignal + 1 == kSignalCount);

// Lays out laws for the kernel from signal `first` on. The other signals come to zero.
class LawTable {
 public:
  constexpr LawTable(std::span<const Law> laws, size_t first) {
    for (size_t i = first; const Law& law : laws) {
      const float octaves = law.scale - law.share * kWholeBits;
      laws_.base[i] = kBitsOfOne + InQuarters(octaves) * kOctave;
      laws_.share[i] = InQuarters(law.share);
      laws_.mutuals[i] = InQuarters(law.mutuals);
      laws_.degree[i] = InQuarters(law.degree);
      following_[i] = InQuarters(law.following);
      paths_[i++] = InQuarters(law.paths);
    }
  }

  PowerLaws For(RoughLog following, RoughLog paths) const {
    PowerLaws laws = laws_;
    for (size_t i = 0; i < kSignalCount; ++i) {
      laws.base[i] += following_[i] * following + paths_[i] * paths;
    }
    return laws;
  }

 private:
  static constexpr int32_t InQuarters(float x) { return static_cast<int32_t>(x * kQuarters); }

  PowerLaws laws_{};
  Signals following_{};
  Signals paths_{};
};

inline constexpr LawTable kFriendTable(kFriendLaws, 0);
inline constexpr LawTable kStrangerTable(kStrangerLaws, kFirstStrangerSignal);

}  // namespace mutuals::rank::learned
