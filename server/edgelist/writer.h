// Writes ids as CSV or JSON Lines, such that ReadPairs gives back the same pairs whatever the ids
// hold. Ids must be valid UTF-8. Pure functions that append to `out`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/graph/node.h"

namespace mutuals::edgelist {

enum class Format { kCsv, kJsonLines };

// What is left in a list that could not be finished: in place of its first bytes, or as its last
// line. Neither is valid CSV or JSON, so other programs refuse the list too.
inline constexpr std::string_view kIncompleteStart = "\"INCOMPLETE\"!";
inline constexpr std::string_view kIncompleteEnd = "\n\"INCOMPLETE: mutuals failed here\n";

// The first line of a CSV export, such as `source,"target"`. Other programs see two ordinary names,
// but none would quote just the second. By that the reader knows the one kind of file in which a
// leading apostrophe is a formula guard and not part of an id.
std::string ExportHeader(graph::Relation relation);

// The relation whose ExportHeader is `line`, if any.
std::optional<graph::Relation> ExportedRelation(std::string_view line);

// What comes before the first pair.
void AppendHeader(Format format, graph::Relation relation, std::string& out);
void AppendPair(Format format, graph::Relation relation, std::string_view source,
                std::string_view target, std::string& out);

// With formula guards, and in quotes unless it is plain.
void AppendCsvCell(std::string_view id, std::string& out);
void AppendJsonString(std::string_view id, std::string& out);

// Undoes the guards that AppendCsvCell adds. The result is `cell` itself, or lives in `storage`.
std::string_view RemoveFormulaGuards(std::string_view cell, std::string& storage);

}  // namespace mutuals::edgelist
