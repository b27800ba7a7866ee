// How a scorer maps onto counters. A gauge gives each via its units and then answers two questions:
//
//   Needed(score)             No node whose counter is below this can reach `score`.
//   Read(hit, followers)      What the hit scores at least, and how many mutuals it has at least.
//
// If kExact, Read is the truth. Needed always errs low, which is what keeps every search exact.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "core/rank/search.h"

namespace mutuals::rank {

// Rounding moves a product by far less than this share, so scaling by it keeps a bound safe.
inline constexpr double kJustUnder = 1 - 1e-9;

// For the scorers that depend only on how many mutuals there are: each via adds one.
template <Scorer kScorer>
class CountGauge {
 public:
  static constexpr bool kExact = true;

  explicit CountGauge(const Search& search)
      : following_(search.following), min_mutuals_(search.min_mutuals) {}

  uint64_t Needed(double score) const {
    // Jaccard is at most |M| / |out(x)|, because |in(y)| is at least |M|.
    const double mutuals = kScorer == Scorer::kCommonNeighbors ? score
                           : kScorer == Scorer::kJaccard       ? score * following_
                                                               : 0;
    return std::max<int64_t>(min_mutuals_, static_cast<int64_t>(mutuals * kJustUnder) + 1);
  }

  Suggestion Read(Hit hit, uint32_t followers) const {
    const double score = kScorer == Scorer::kCommonNeighbors ? hit.counter
                         : kScorer == Scorer::kJaccard
                             ? Jaccard(hit.counter, following_, followers)
                             : PreferentialAttachment(following_, followers);
    return {score, followers, hit.node, hit.counter};
  }

 private:
  uint32_t following_;
  uint32_t min_mutuals_;
};

// For the sums: each via adds its weight, scaled to fit and rounded up. So a counter overstates its
// score by less than one unit for each mutual, and the leaders must be scored again (rescore.h).
class RoundedGauge {
 public:
  static constexpr bool kExact = false;

  // Fills Scratch::weights, with via i at i + 1 and a zero first. `capacity`, the most that a
  // counter may reach, is more than the number of vias.
  RoundedGauge(const Search& search, uint64_t capacity) : via_count_(search.vias.size()) {
    std::vector<Weight>& weights = search.scratch.weights;
    weights.assign(1, 0);
    WeightSum total;
    for (const Via& via : search.vias) {
      total.Add(weights.emplace_back(WeightOf(search.query.scorer, via.degree)));
    }
    scale_ = static_cast<double>(capacity - via_count_) * kJustUnder / total.score();
    uint32_t fewest = ~0U;
    uint32_t most = 0;
    for (size_t i = 0; i < via_count_; ++i) {
      const double weight = static_cast<double>(static_cast<int64_t>(weights[i + 1])) * kWeightUnit;
      const auto units = static_cast<uint32_t>(weight * scale_) + 1;
      search.vias[i].units = units;
      fewest = std::min(fewest, units);
      most = std::max(most, units);
    }
    least_counter_ = uint64_t{fewest} * search.min_mutuals;
    per_fewest_ = 1.0 / fewest;
    per_most_ = kJustUnder / most;
    per_unit_ = kJustUnder / scale_;
  }

  uint64_t Needed(double score) const {
    return std::max<uint64_t>(least_counter_, static_cast<int64_t>(score * scale_ * kJustUnder));
  }

  Suggestion Read(Hit hit, uint32_t followers) const {
    const double most_mutuals = std::min<double>(via_count_, hit.counter * per_fewest_);
    return {std::max(0.0, hit.counter - most_mutuals) * per_unit_, followers, hit.node,
            static_cast<uint32_t>(hit.counter * per_most_) + 1};
  }

 private:
  uint32_t via_count_;
  // Units for each point of score.
  double scale_;
  uint64_t least_counter_;
  double per_fewest_;
  double per_most_;
  double per_unit_;
};

// For the sums, when vias are few. Each also sets a bit of its own at the bottom of the counter,
// which then names the mutuals and so gives the exact score. Such viewers are the ones whose pages
// end in thousands of ties, which would be slow to score again one by one.
class TaggedGauge {
 public:
  static constexpr bool kExact = true;
  // Half of a 16-bit counter.
  static constexpr size_t kMaxVias = 8;

  explicit TaggedGauge(const Search& search)
      : tag_bits_(search.vias.size()),
        rounded_(search, 0xFFFF >> tag_bits_),
        weights_(search.scratch.weights.data() + 1) {
    for (size_t i = 0; i < tag_bits_; ++i) {
      search.vias[i].units = search.vias[i].units << tag_bits_ | 1U << i;
    }
    std::fill_n(known_.begin(), 1 << tag_bits_, Known{});
  }

  uint64_t Needed(double score) const { return rounded_.Needed(score) << tag_bits_; }

  Suggestion Read(Hit hit, uint32_t followers) const {
    const uint32_t tags = hit.counter & ((1U << tag_bits_) - 1);
    Known& known = known_[tags];
    if (known.mutual_count == 0) {
      WeightSum sum;
      for (uint32_t rest = tags; rest != 0; rest &= rest - 1, ++known.mutual_count) {
        sum.Add(weights_[std::countr_zero(rest)]);
      }
      known.score = sum.score();
    }
    return {known.score, followers, hit.node, known.mutual_count};
  }

 private:
  struct Known {
    double score;
    uint32_t mutual_count;
  };

  size_t tag_bits_;
  RoundedGauge rounded_;
  const Weight* weights_;
  mutable std::array<Known, 1 << kMaxVias> known_;
};

}  // namespace mutuals::rank
