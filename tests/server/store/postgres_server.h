// A real PostgreSQL for the tests of one process, reachable only through a socket in a temporary
// directory.
#pragma once

#include <cstdint>
#include <string>

#include "server/store/postgres/settings.h"

namespace mutuals::store {

// Settings for a new, empty schema, with no lag in trimming. The first call starts the server.
postgres::Settings NewPostgresSchema();

// Runs one statement on a connection of its own, and returns the bigint that it selects, if any.
uint64_t Query(const postgres::Settings& settings, const std::string& sql);

}  // namespace mutuals::store
