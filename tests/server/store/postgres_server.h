// A real PostgreSQL for the tests of one process, reachable only through a socket in a temporary
// directory. It is Debian's, unless MUTUALS_TEST_POSTGRES names the folder of another's programs.
#pragma once

#include <cstdint>
#include <string>

#include "server/store/postgres/settings.h"

namespace mutuals::store {

// Settings for a new, empty schema, with no lag in trimming. The first call starts the server.
postgres::Settings NewPostgresSchema();

// The same for a new database, through a PgBouncer that has all clients take turns on one session.
postgres::Settings NewPooledDatabase();

// Runs one statement on a connection of its own, and returns the bigint that it selects, if any.
uint64_t Query(const postgres::Settings& settings, const std::string& sql);

}  // namespace mutuals::store
