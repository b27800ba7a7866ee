// How a scorer maps onto counters. A gauge gives each via its units, and then answers:
//
//   Needed(score)               No node whose counter is below this can reach `score`.
//   MayReach(survivor, score)   False only if it cannot, or has too few mutuals.
//   AtLeast(survivor)           A score that it is sure to have, or zero if it may have too few.
//   Read(survivor)              Its true score, if the gauge can tell.
//
// Each answer errs on the side of keeping a node, which is what keeps every search exact.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "core/rank/search.h"

namespace mutuals::rank {

// Rounding moves a product by far less than this share, so scaling by it keeps a bound safe. It is
// also less than one part in any count.
inline constexpr double kJustUnder = 1 - 1e-10;

// For the scorers that depend only on how many mutuals there are: each via adds one.
template <Scorer kScorer>
class CountGauge {
 public:
  explicit CountGauge(const Search& search)
      : following_(search.following), min_mutuals_(search.min_mutuals) {}

  uint64_t Needed(double score) const {
    // Jaccard is at most |M| / |out(x)|, because |in(y)| is at least |M|.
    const double mutuals = kScorer == Scorer::kCommonNeighbors ? score
                           : kScorer == Scorer::kJaccard       ? score * following_
                                                               : 0;
    return std::max<int64_t>(min_mutuals_, static_cast<int64_t>(mutuals * kJustUnder) + 1);
  }

  bool MayReach(const Survivor& each, double score) const {
    // Multiplying spares Jaccard a division for every node two hops away.
    const bool reaches =
        kScorer == Scorer::kJaccard
            ? each.counter >=
                  score * kJustUnder * TotalNeighbors(each.counter, following_, each.followers)
            : AtLeast(each) >= score;
    return reaches & (each.counter >= min_mutuals_);
  }

  double AtLeast(const Survivor& each) const {
    if (kScorer == Scorer::kCommonNeighbors) return each.counter;
    if (kScorer == Scorer::kJaccard) return Jaccard(each.counter, following_, each.followers);
    return PreferentialAttachment(following_, each.followers);
  }

  Suggestion Read(const Survivor& each) const {
    return {AtLeast(each), each.followers, each.node, each.counter};
  }

 private:
  uint32_t following_;
  uint32_t min_mutuals_;
};

// For the sums: each via adds its weight, scaled to fit and rounded up. So a counter overstates its
// score by less than one unit for each mutual, and the leaders must be scored again (rescore.h).
class RoundedGauge {
 public:
  // Fills Scratch::weights, with via i at i + 1 and a zero first. `capacity`, the most that a
  // counter may reach, is more than the number of vias.
  RoundedGauge(const Search& search, uint64_t capacity) : via_count_(search.vias.size()) {
    std::vector<Weight>& weights = search.scratch.weights;
    weights.resize(search.vias.size() + 1);
    WeightSum total;
    for (size_t i = 0; i < search.vias.size(); ++i) {
      total.Add(weights[i + 1] = WeightOf(search.query.scorer, search.vias[i].degree));
    }
    scale_ = (capacity - via_count_) * kJustUnder / total.score();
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
    per_fewest_ = 1.0 / fewest;
    per_unit_ = kJustUnder / scale_;
  }

  uint64_t Needed(double score) const {
    return std::max<uint64_t>(maybe_enough_, static_cast<int64_t>(score * scale_ * kJustUnder));
  }

  bool MayReach(const Survivor& each, double score) const { return each.counter >= Needed(score); }

  double AtLeast(const Survivor& each) const {
    if (each.counter < surely_enough_) return 0;
    // A hundredth of a unit covers any rounding in the doubles.
    const double most_mutuals = std::min(via_count_, each.counter * per_fewest_) + 0.01;
    return (each.counter - most_mutuals) * per_unit_;
  }

 private:
  double via_count_;
  // Units for each point of score.
  double scale_;
  // The counters that may, and that must, stand for `min_mutuals`.
  uint64_t maybe_enough_;
  uint64_t surely_enough_;
  double per_fewest_;
  double per_unit_;
};

// For the sums, when vias are few. Each also sets a bit of its own at the bottom of the counter,
// which then names the mutuals and so gives the exact score. Such viewers are the ones whose pages
// end in thousands of ties, which would be slow to score again one by one.
class TaggedGauge {
 public:
  // Half of a 16-bit counter.
  static constexpr size_t kMaxVias = 8;

  explicit TaggedGauge(const Search& search)
      : tag_bits_(search.vias.size()), rounded_(search, 0xFFFF >> tag_bits_) {
    std::array<WeightSum, 1 << kMaxVias> sums;
    known_[0] = {};
    for (uint32_t via = 0, tag = 1; via < tag_bits_; ++via, tag *= 2) {
      search.vias[via].units = search.vias[via].units << tag_bits_ | tag;
      for (uint32_t others = 0; others < tag; ++others) {
        (sums[tag + others] = sums[others]).Add(search.scratch.weights[via + 1]);
        const uint32_t count = known_[others].mutual_count + 1;
        known_[tag + others] = {count < search.min_mutuals ? -1 : sums[tag + others].score(),
                                count};
      }
    }
  }

  uint64_t Needed(double score) const { return rounded_.Needed(score) << tag_bits_; }
  bool MayReach(const Survivor& each, double score) const { return AtLeast(each) >= score; }
  double AtLeast(const Survivor& each) const { return KnownOf(each).score; }

  Suggestion Read(const Survivor& each) const {
    return {AtLeast(each), each.followers, each.node, KnownOf(each).mutual_count};
  }

 private:
  struct Known {
    // Negative with too few mutuals.
    double score;
    uint32_t mutual_count;
  };

  const Known& KnownOf(const Survivor& each) const {
    return known_[each.counter & ((1U << tag_bits_) - 1)];
  }

  size_t tag_bits_;
  RoundedGauge rounded_;
  // By tags.
  std::array<Known, 1 << kMaxVias> known_;
};

}  // namespace mutuals::rank
