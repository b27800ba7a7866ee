// The first half of an import: checks a whole file, and spools it as requests that are ready to
// send.
//
// The requests are encoded straight from the file's text. Building a message would allocate three
// objects for each pair, and cost several times what reading the file does.
#pragma once

#include <string>

#include "server/cli/spool.h"
#include "server/edgelist/reader.h"

namespace mutuals::cli {

// Each record is an AddEdgesRequest for edges, and otherwise a WriteRequest. `path` may be "-".
absl::StatusOr<edgelist::ReadSummary> SpoolRequests(const std::string& path,
                                                    const edgelist::ReadOptions& options,
                                                    Spool& spool);

}  // namespace mutuals::cli
