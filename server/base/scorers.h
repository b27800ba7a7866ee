// Between the API's scorers and the core's. The API lists them in the same order, after its
// unspecified value.
#pragma once

#include "core/rank/scorer.h"
#include "mutuals/v1/mutuals.pb.h"

namespace mutuals {

constexpr v1::Scorer ToApi(rank::Scorer scorer) {
  return static_cast<v1::Scorer>(static_cast<int>(scorer) + 1);
}

// `scorer` is valid.
constexpr rank::Scorer FromApi(v1::Scorer scorer) {
  return scorer == v1::SCORER_UNSPECIFIED ? rank::Scorer::kAdamicAdar
                                          : static_cast<rank::Scorer>(scorer - 1);
}

static_assert(ToApi(rank::Scorer::kAdamicAdar) == v1::SCORER_ADAMIC_ADAR);
static_assert(ToApi(rank::Scorer::kLearned) == v1::Scorer_MAX);

}  // namespace mutuals
