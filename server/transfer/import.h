// `mutuals import`, in two steps so that a bad file changes nothing: check the whole file and queue
// it on disk as requests, then send those.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "server/client/client.h"
#include "server/edgelist/node_reader.h"
#include "server/edgelist/reader.h"
#include "server/transfer/callbacks.h"
#include "server/transfer/disk_queue.h"

namespace mutuals::transfer {

struct PreparedImport {
  std::optional<graph::Relation> relation;  // None for a table of nodes.
  edgelist::ReadSummary summary;
  DiskQueue requests;
};

// `path` may be "-". The server's kind of graph decides `options.directed`. With a `table`, the
// file holds that and not pairs.
absl::StatusOr<PreparedImport> PrepareImport(const client::Client& client, const std::string& path,
                                             std::optional<edgelist::NodeTable> table,
                                             edgelist::ReadOptions options, ProgressFn progress);

struct ImportResult {
  absl::Status status;
  uint64_t acknowledged = 0;  // Pairs or rows. After a failure, a few more may have been applied.
  uint64_t added = 0;
};

// After a failure, or once `stop` is true, it sends no more, and waits for the calls under way so
// that the counts are true.
ImportResult SendImport(const client::Client& client, PreparedImport& prepared,
                        const std::atomic<bool>& stop, ProgressFn progress);

}  // namespace mutuals::transfer
