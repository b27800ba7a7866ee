// The learned scorer's model, as it is stored and as it is used. Immutable.
#pragma once

#include <optional>

#include "core/rank/model.h"
#include "mutuals/storage/v1/storage.pb.h"

namespace mutuals::engine {

struct TunedModel {
  explicit TunedModel(storage::v1::Model stored_model);

  // Snapshots pass this on as it is, whichever version of Mutuals wrote it.
  storage::v1::Model record;
  // Nothing if this version cannot rank by it.
  std::optional<rank::Model> usable;
};

// Equal models get equal names.
storage::v1::Model ToStored(const rank::Model& model);

}  // namespace mutuals::engine
