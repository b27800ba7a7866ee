// The shared store: any number of replicas on one PostgreSQL database.
//
// An append takes two round trips, and a read one.
#pragma once

#include <memory>

#include "server/store/postgres/settings.h"
#include "server/store/store.h"

namespace mutuals::store::postgres {

// OpenPostgres, with a choice of timeouts.
absl::StatusOr<std::unique_ptr<Store>> Open(Settings settings);

}  // namespace mutuals::store::postgres
