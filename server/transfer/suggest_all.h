// `mutuals suggest --all`: everyone's suggestions, as CSV or JSON Lines.
//
// The viewers are those in a file, or else the nodes that are known when it starts. They are queued
// on disk first, so that a bad file gets no answers and the server need not keep one revision for
// the whole run; each batch reads the latest.
#pragma once

#include <optional>
#include <string>

#include "server/client/client.h"
#include "server/edgelist/writer.h"
#include "server/transfer/callbacks.h"

namespace mutuals::transfer {

struct ViewerFile {
  std::string path;            // May be "-".
  std::optional<bool> header;  // Inferred if unset.
};

// Asks `request` on behalf of each node.
absl::Status SuggestAll(const client::Client& client, const v1::SuggestFriendsRequest& request,
                        const std::optional<ViewerFile>& viewers, edgelist::Format format,
                        LineSink output, ProgressFn progress);

}  // namespace mutuals::transfer
