// Where a database is: anything that libpq takes. It may hold a password, so it goes in no message.
#pragma once

#include <string>

#include "server/base/status.h"

namespace mutuals::pq {

// INVALID_ARGUMENT, quoting no part of `url`, if it is malformed; or naming the option, if one is
// invalid. Contacts no server.
absl::Status CheckUrl(const std::string& url);

}  // namespace mutuals::pq
