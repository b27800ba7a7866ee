// Picks the one schema that holds a graph: the first that `search_path` names.
//
// PostgreSQL would look for each table along the whole path, and pass over a schema that is
// missing. Either could join a server to a graph that was meant for another.
#pragma once

#include <string>

#include "server/store/postgres/connection.h"

namespace mutuals::store::postgres {

// The schema's name, quoted as SQL needs.
absl::StatusOr<std::string> ChooseSchema(Connection& connection);

}  // namespace mutuals::store::postgres
