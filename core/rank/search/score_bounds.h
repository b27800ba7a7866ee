// How a scorer maps onto counters. A bound gives each via its units, and describes nodes by keys:
// whole numbers that rank as the nodes do, as far as can be told without their ids.
//
//   Floor(node)           A key that the node is sure to reach, or zero if it may have fewer than
//                         `min_mutuals`.
//   MayReach(node, key)   False only if the node ranks after every node whose floor is `key`.
//   Needed(key)           No node whose counter is below this may reach `key`.
//   Read(node)            Its true score, if the bound can tell.
//
// Each answer errs on the side of keeping a node, which is what keeps every search exact.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "core/rank/search/search.h"

namespace mutuals::rank {

// Rounding moves a product by far less than this share, so scaling by it keeps a bound safe. It is
// also less than one part in any count.
inline constexpr double kJustUnder = 1 - 1e-10;

// For the scorers that depend only on how many mutuals there are: each via adds one.
template <Scorer kScorer>
class CountBound {
 public:
  using Key = uint64_t;

  explicit CountBound(const Search& search)
      : following_(search.following), min_mutuals_(search.min_mutuals) {}

  Key Floor(const Candidate& each) const {
    // Positive doubles are in the order of their bits.
    if (kScorer == Scorer::kJaccard) return std::bit_cast<Key>(Score(each));
    return (kScorer == Scorer::kCommonNeighbors ? Key{each.counter} << 32 : 0) | each.followers;
  }

  bool MayReach(const Candidate& each, Key key) const {
    if (kScorer != Scorer::kJaccard) return Floor(each) >= key;
    // Multiplying spares a division for every node two hops away.
    const double score = std::bit_cast<double>(key) * kJustUnder;
    return each.counter >= score * TotalNeighbors(each.counter, following_, each.followers);
  }

  uint64_t Needed(Key key) const {
    if (kScorer != Scorer::kJaccard) return std::max<uint64_t>(min_mutuals_, key >> 32);
    // Jaccard is at most |M| / |out(x)|, because |in(y)| is at least |M|.
    const double mutuals = std::bit_cast<double>(key) * following_;
    return std::max<int64_t>(min_mutuals_, static_cast<int64_t>(mutuals * kJustUnder) + 1);
  }

  Suggestion Read(const Candidate& each) const {
    return {Score(each), each.followers, each.node, each.counter};
  }

 private:
  double Score(const Candidate& each) const {
    return ScoreOfCount(kScorer, each.counter, following_, each.followers);
  }

  uint32_t following_;
  uint32_t min_mutuals_;
};

// Fills Scratch::weights, with via i at i + 1 and a zero first, and returns their sum. They are
// all zero unless the formula is a sum.
inline WeightSum FillWeights(const Search& search) {
  std::vector<Weight>& weights = search.scratch.weights;
  weights.resize(search.vias.size() + 1);
  const Scorer scorer = search.query.scorer;
  WeightSum total;
  for (size_t i = 0; i < search.vias.size(); ++i) {
    total.Add(weights[i + 1] = IsSum(scorer) ? WeightOf(scorer, search.vias[i].degree) : 0);
  }
  return total;
}

// For the sums: each via adds its weight, scaled to fit and rounded up. So a counter overstates its
// score by less than one unit for each mutual, and the leaders must be scored again (rescore.h).
class RoundedSumBound {
 public:
  using Key = uint64_t;

  // Calls FillWeights. `capacity`, the most that a counter may reach, is more than the number of
  // vias.
  RoundedSumBound(const Search& search, uint64_t capacity) : via_count_(search.vias.size()) {
    scale_ = (capacity - via_count_) * kJustUnder / FillWeights(search).score();
    const std::vector<Weight>& weights = search.scratch.weights;
    uint32_t fewest = ~0U;
    uint32_t most = 0;
    for (size_t i = 0; i < search.vias.size(); ++i) {
      const double weight = static_cast<double>(static_cast<int64_t>(weights[i + 1])) * kWeightUnit;
      const auto units = static_cast<uint32_t>(weight * scale_) + 1;
      search.vias[i].units = units;
      fewest = std::min(fewest, units);
      most = std::max(most, units);
    }
    maybe_enough_ = uint64_t{fewest} * search.min_mutuals;
    surely_enough_ = uint64_t{most} * (search.min_mutuals - 1) + 1;
    per_fewest_ = (uint64_t{1} << 32) / fewest + 1;
  }

  Key Floor(const Candidate& each) const {
    const uint64_t most_mutuals = std::min(via_count_, each.counter * per_fewest_ >> 32);
    // One more unit covers any rounding in the doubles.
    const bool sure = each.counter >= surely_enough_ && each.counter > most_mutuals;
    return sure ? each.counter - most_mutuals - 1 : 0;
  }
  static bool MayReach(const Candidate& each, Key key) { return each.counter >= key; }
  uint64_t Needed(Key key) const { return std::max(maybe_enough_, key); }

  // No node whose counter is below this can reach `score`.
  uint64_t CounterFor(double score) const {
    return Needed(static_cast<int64_t>(score * scale_ * kJustUnder));
  }

 private:
  uint64_t via_count_;
  // Units for each point of score.
  double scale_;
  // The counters that may, and that must, stand for `min_mutuals`.
  uint64_t maybe_enough_;
  uint64_t surely_enough_;
  // 2^32 over the fewest units that a via has, rounded up.
  uint64_t per_fewest_;
};

// For the sums, when vias are few. Each also sets a bit of its own at the bottom of the counter,
// which then names the mutuals and so gives the exact score. Such viewers are the ones whose pages
// end in thousands of ties, which would be slow to score again one by one.
class TaggedSumBound {
 public:
  // The bits of the score, then the followers.
  using Key = __uint128_t;

  // Half of a 16-bit counter.
  static constexpr size_t kMaxVias = 8;

  explicit TaggedSumBound(const Search& search)
      : tag_bits_(search.vias.size()), rounded_(search, 0xFFFF >> tag_bits_) {
    std::array<WeightSum, 1 << kMaxVias> sums;
    known_[0] = {};
    for (uint32_t via = 0, tag = 1; via < tag_bits_; ++via, tag *= 2) {
      search.vias[via].units = search.vias[via].units << tag_bits_ | tag;
      for (uint32_t others = 0; others < tag; ++others) {
        (sums[tag + others] = sums[others]).Add(search.scratch.weights[via + 1]);
        const uint32_t count = known_[others].mutual_count + 1;
        known_[tag + others] = {count < search.min_mutuals ? 0 : sums[tag + others].score(), count};
      }
    }
  }

  Key Floor(const Candidate& each) const {
    const auto score = std::bit_cast<uint64_t>(KnownOf(each).score);
    return score == 0 ? 0 : Key{score} << 64 | each.followers;
  }
  bool MayReach(const Candidate& each, Key key) const {
    return Floor(each) >= std::max<Key>(key, 1);
  }

  uint64_t Needed(Key key) const {
    return rounded_.CounterFor(std::bit_cast<double>(static_cast<uint64_t>(key >> 64)))
           << tag_bits_;
  }

  Suggestion Read(const Candidate& each) const {
    return {KnownOf(each).score, each.followers, each.node, KnownOf(each).mutual_count};
  }

 private:
  struct Known {
    // Zero with too few mutuals.
    double score;
    uint32_t mutual_count;
  };

  const Known& KnownOf(const Candidate& each) const {
    return known_[each.counter & ((1U << tag_bits_) - 1)];
  }

  size_t tag_bits_;
  RoundedSumBound rounded_;
  // By tags.
  std::array<Known, 1 << kMaxVias> known_;
};

}  // namespace mutuals::rank
