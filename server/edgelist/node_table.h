// The tables that have a row for each node, and how their headers differ from those of pairs.
#pragma once

#include <string_view>

#include "server/edgelist/column_names.h"

namespace mutuals::edgelist {

enum class NodeTable {
  kIds,  // One column, whose header is optional.
  kLabels,
  kVisibility,
};

inline constexpr std::string_view kNodeColumn = "node";
inline constexpr std::string_view kSuggestibleColumn = "suggestible";
inline constexpr std::string_view kUsableAsMutualColumn = "usable_as_mutual";

// How a CSV export begins. As with ExportHeader, the odd quoting says that it has formula guards.
inline constexpr std::string_view kNodeExportStart = "node,\"";

// node, id, user_id, email. With `any_id`, also such names as customer_id.
bool IsNodeIdName(std::string_view name, bool any_id);
bool IsVisibilityName(std::string_view name);
// What a database or a spreadsheet writes for no value: \N, NULL.
bool IsNull(std::string_view cell);

// Fails if the first row of a supposed list of `relation` is rather the header of a table that
// names one node in each row: labels, visibility or memberships.
absl::Status RefuseNodeTable(const Names& names, bool is_export, graph::Relation relation);

}  // namespace mutuals::edgelist
