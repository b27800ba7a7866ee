// The second half of an import: sends the spooled requests, several at a time.
#pragma once

#include <cstdint>

#include "server/cli/client.h"
#include "server/cli/spool.h"
#include "server/edgelist/relation.h"

namespace mutuals::cli {

struct SendOutcome {
  absl::Status status;
  uint64_t acknowledged = 0;  // Pairs. After a failure, a few more may have been applied.
  uint64_t added = 0;
};

// After a failure, SIGINT or SIGTERM it sends no more, and waits for the calls under way so that
// the counts are true. A second signal ends the process.
SendOutcome SendRequests(const Client& client, edgelist::Relation relation, Spool& spool);

}  // namespace mutuals::cli
