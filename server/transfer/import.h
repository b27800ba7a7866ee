// `mutuals import`, in two steps so that a bad file changes nothing: check the whole file and queue
// it on disk as requests, then send those.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "server/base/spool.h"
#include "server/client/client.h"
#include "server/client/request_encoder.h"
#include "server/reconcile/difference.h"
#include "server/transfer/import_file.h"

namespace mutuals::transfer {

struct PreparedImport {
  // Queues what `encoder` holds as one request, and clears it.
  absl::Status Queue(client::RequestEncoder& encoder);

  edgelist::ReadSummary summary;
  // Only for a replacement.
  std::optional<reconcile::Drift> drift;

  // Each record has an encoded request, and the number of its items.
  Spool requests;
  uint64_t items = 0;
  // Whether they are AddEdgesRequests, and not WriteRequests.
  bool adds_edges = false;
  // Whether each must wait for the one before.
  bool is_ordered = false;
};

absl::StatusOr<PreparedImport> PrepareImport(const client::Client& client, const ImportFile& file,
                                             ProgressFn progress);

struct ImportResult {
  absl::Status status;
  uint64_t acknowledged = 0;  // Items. After a failure, a few more may have been applied.
  uint64_t added = 0;
};

// After a failure, or once `stop` is true, it sends no more, and waits for the calls under way so
// that the counts are true.
ImportResult SendImport(const client::Client& client, const PreparedImport& prepared,
                        const std::atomic<bool>& stop, ProgressFn progress);

}  // namespace mutuals::transfer
