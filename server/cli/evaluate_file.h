// Reads the file that `mutuals evaluate` measures.
#pragma once

#include <optional>
#include <string>

#include "core/evaluate/edge_list.h"
#include "server/edgelist/reader.h"

namespace mutuals::cli {

// A follows graph if `options` are directed. An edge that is repeated has its earliest time.
// Numbers in a time column that are not Unix times give way to their ranks, which keep their order.
// The file of groups is read as `import --memberships` would with no other flag.
absl::StatusOr<evaluate::EdgeList> ReadEdgeList(const std::string& path,
                                                const std::optional<std::string>& groups_path,
                                                edgelist::ReadOptions options);

}  // namespace mutuals::cli
