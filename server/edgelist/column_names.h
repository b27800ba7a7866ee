// What the names in a header, or the keys of a JSON object, say about their columns. Letter case
// and punctuation do not matter. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/node.h"
#include "server/base/status.h"

namespace mutuals::edgelist {

using Names = std::vector<std::string>;

inline constexpr std::string_view kUntilColumn = "until";

// The relation in one word, as flags spell it: blocks, pending.
std::string_view ShortName(graph::Relation relation);

// Indexes from 0.
struct IdColumns {
  size_t source = 0;
  size_t target = 1;
  std::optional<graph::Relation> relation;  // If the names tell, as blocker and blocked do.

  bool Has(size_t column) const { return column == source || column == target; }
};

// Every two columns that bear a familiar pair of names: from and to, user_id and friend_id,
// :START_ID and :END_ID, node1 and node2.
std::vector<IdColumns> FamiliarIdColumns(const Names& names);

// The columns of members and of groups, if just one is named for each: user_id and school_id.
std::optional<IdColumns> MembershipColumns(const Names& names);

// Whether the names tell the id columns of such a list.
inline bool HasFamiliarIds(const Names& names, graph::Relation relation) {
  return relation == graph::Relation::kMembership ? MembershipColumns(names).has_value()
                                                  : !FamiliarIdColumns(names).empty();
}

// Two id columns in the order that their names imply, as subscriber_id does; else as they stand.
IdColumns Orient(const Names& names, size_t left, size_t right);

// If the names are one word but for a last 1 and 2, or A and B: that word, in lower case.
std::optional<std::string> SharedStem(std::string_view first, std::string_view second);

// Whether `cell` is `stem` and then a number or a single letter.
bool HasStem(std::string_view cell, std::string_view stem);

// Whether the name is one for something other than a node: weight, created_at, a row number.
bool IsAttributeName(std::string_view name);

// The column whose name best says when the pair was made: created_at, since, timestamp.
std::optional<size_t> FindCreationTime(const Names& names, const IdColumns& ids);

// The column that the user named, or numbered from 1.
absl::StatusOr<size_t> FindColumn(const Names& names, std::string_view column);

// The error for when the id columns cannot be told among `names`.
absl::Status UnclearColumns(const Names& names, graph::Relation relation);

}  // namespace mutuals::edgelist
