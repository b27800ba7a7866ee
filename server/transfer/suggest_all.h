// `mutuals suggest --all`: everyone's suggestions, as CSV or JSON Lines.
//
// The viewers are the nodes that are known when it starts. They are queued on disk first, so that
// the server need not keep one revision for the whole run; each batch reads the latest.
#pragma once

#include "server/client/client.h"
#include "server/edgelist/writer.h"
#include "server/transfer/callbacks.h"

namespace mutuals::transfer {

// Asks `request` on behalf of each node.
absl::Status SuggestAll(const client::Client& client, const v1::SuggestFriendsRequest& request,
                        edgelist::Format format, LineSink output, ProgressFn progress);

}  // namespace mutuals::transfer
