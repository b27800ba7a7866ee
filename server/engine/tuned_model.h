// The learned scorer's model, as it is stored and as it is used. Immutable.
#pragma once

#include <string_view>

#include "core/rank/model.h"
#include "mutuals/storage/v1/storage.pb.h"

namespace mutuals::engine {

struct TunedModel {
  explicit TunedModel(storage::v1::Model stored_model);

  // What replies call `model`.
  std::string_view name() const;

  // Snapshots pass this on as it is, whichever version of Mutuals wrote it.
  storage::v1::Model record;
  // What the learned scorer ranks by.
  rank::Model model;
  // Whether this version cannot use the record's weights, so that a formula stands in for them.
  bool outdated = false;
};

// Equal models get equal names.
storage::v1::Model ToStored(const rank::Model& model, rank::Scorer best_formula);

}  // namespace mutuals::engine
