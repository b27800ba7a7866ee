// What the names in a header, or the keys of a JSON object, say about their columns. Letter case
// and punctuation do not matter. Pure functions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/base/status.h"
#include "server/edgelist/reader.h"
#include "server/edgelist/relation.h"
#include "server/edgelist/sample.h"

namespace mutuals::edgelist {

using Names = std::vector<std::string>;

// Indexes from 0.
struct IdColumns {
  size_t source = 0;
  size_t target = 1;
  std::optional<Relation> relation;  // Set if the names say blocks or dismissals.
};

// Every two columns that bear a familiar pair of names: from and to, user_id and friend_id,
// :START_ID and :END_ID, node1 and node2.
std::vector<IdColumns> FamiliarIdColumns(const Names& names);

// Two id columns in the order that either name implies, as subscriber_id does; else as they stand.
IdColumns Orient(const Names& names, size_t left, size_t right);

// If the names are one word but for a last 1 and 2, or A and B: that word, in lower case.
std::optional<std::string> SharedStem(std::string_view first, std::string_view second);

// Whether `cell` is `stem` and then a number or a single letter.
bool HasStem(std::string_view cell, std::string_view stem);

// Whether the name ends as those of id columns do: buddy_id, MentorName.
bool EndsLikeIdName(std::string_view name);

// Whether the name is one for something other than a node: weight, created_at, a row number.
bool IsAttributeName(std::string_view name);

// The column that the user named, or numbered from 1.
absl::StatusOr<size_t> FindColumn(const Names& names, std::string_view column);

// The columns that `options` chooses, else the one familiar pair that `body` bears out, else
// nothing. Fails if other columns have as good a claim.
absl::StatusOr<std::optional<IdColumns>> NamedIdColumns(const Names& names, SampleRows body,
                                                        const ReadOptions& options);

// The error for when the id columns cannot be told among `names`.
absl::Status UnclearColumns(const Names& names);

// Refuses columns whose names say that they hold another relation than the one asked for.
absl::Status CheckRelation(const IdColumns& columns, Relation wanted);

}  // namespace mutuals::edgelist
