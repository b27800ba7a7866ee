// `mutuals suggest --all`: everyone's suggestions, as CSV or JSON Lines.
//
// The viewers are the nodes that are known when it starts. They are spooled to disk first, so that
// the server need not keep one revision for the whole run; each batch reads the latest.
#pragma once

#include "server/cli/client.h"
#include "server/cli/listing.h"

namespace mutuals::cli {

// Asks `request` on behalf of each node.
absl::Status SuggestAll(const Client& client, const v1::SuggestFriendsRequest& request,
                        const ListingFlags& flags);

}  // namespace mutuals::cli
