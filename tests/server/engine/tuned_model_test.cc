// A model that this version cannot use gives way to a formula.
#include "server/engine/tuned_model.h"

#include <gtest/gtest.h>

namespace mutuals::engine {
namespace {

TEST(TunedModel, TheBestFormulaStandsInForAnotherFeatureSetOrElseAdamicAdar) {
  storage::v1::Model record = ToStored(rank::learned::Weights{}, rank::Scorer::kJaccard);
  EXPECT_FALSE(TunedModel(record).outdated);
  EXPECT_EQ(TunedModel(record).name(), record.name());

  record.set_feature_set(rank::learned::kFeatureSet + 1);
  const TunedModel newer(record);
  EXPECT_TRUE(newer.outdated);
  EXPECT_EQ(newer.name(), "jaccard");
  EXPECT_EQ(newer.record.SerializeAsString(), record.SerializeAsString());

  record.clear_best_formula();
  EXPECT_EQ(TunedModel(record).name(), "adamic_adar");
}

TEST(TunedModel, AFormulaIsNeverOutdated) {
  const TunedModel formula(ToStored(rank::Scorer::kJaccard, rank::Scorer::kJaccard));
  EXPECT_FALSE(formula.outdated);
  EXPECT_EQ(formula.name(), "jaccard");
}

}  // namespace
}  // namespace mutuals::engine
