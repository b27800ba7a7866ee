// The SQL scripts that prepare a database for following, and that undo it. Sync only prints them.
#pragma once

#include <string>

#include "server/sync/config.h"

namespace mutuals::sync {

// It has only what is still missing. Fails if there is a problem that no script should mend.
absl::StatusOr<std::string> SetupScript(const Config& config);

// Undoes what the setup scripts did, which they noted in a comment on the publication.
absl::StatusOr<std::string> TeardownScript(const Config& config);

}  // namespace mutuals::sync
