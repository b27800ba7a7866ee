// Reads the file that `mutuals evaluate` measures.
#pragma once

#include <string>

#include "core/evaluate/edge_list.h"
#include "server/edgelist/reader.h"

namespace mutuals::cli {

// A follows graph if `options` are directed. An edge that is repeated has its earliest time.
absl::StatusOr<evaluate::EdgeList> ReadEdgeList(const std::string& path,
                                                const edgelist::ReadOptions& options);

}  // namespace mutuals::cli
