#include "server/edgelist/writer.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>

#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

#include "server/base/relations.h"
#include "server/edgelist/cells.h"
#include "server/edgelist/formula_guard.h"

namespace mutuals::edgelist {
namespace {

// Whether `id` means the same in every format, with no escape, guard or quote.
bool IsPlain(std::string_view id) {
  return !id.empty() && absl::ascii_isalnum(id[0]) && std::all_of(id.begin(), id.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.' || c == '@' || c == ':';
  });
}

}  // namespace

std::string ExportHeader(graph::Relation relation) {
  return fmt::format("{},\"{}\"", InfoOf(relation).source_column, InfoOf(relation).target_column);
}

std::optional<graph::Relation> ExportedRelation(std::string_view line) {
  if (!line.ends_with('"')) return std::nullopt;
  for (const RelationInfo& info : kRelationTable) {
    if (line.starts_with(info.source_column) && line == ExportHeader(info.relation)) {
      return info.relation;
    }
  }
  return std::nullopt;
}

void AppendHeader(Format format, graph::Relation relation, std::string& out) {
  if (format == Format::kCsv) out += ExportHeader(relation) + '\n';
}

void AppendPair(Format format, graph::Relation relation, std::string_view source,
                std::string_view target, std::string& out) {
  if (format == Format::kCsv) {
    AppendCsvCell(source, out);
    out += ',';
    AppendCsvCell(target, out);
    out += '\n';
    return;
  }
  out.append("{\"").append(InfoOf(relation).source_column).append("\":");
  AppendJsonString(source, out);
  out.append(",\"").append(InfoOf(relation).target_column).append("\":");
  AppendJsonString(target, out);
  out += "}\n";
}

void AppendCsvCell(std::string_view id, std::string& out) {
  if (IsPlain(id) || IsPlainNumber(id)) {
    out += id;
    return;
  }
  const std::string text = AddFormulaGuards(id);
  const size_t start = out.size();
  const size_t size = csv_write(nullptr, 0, text.data(), text.size());
  out.resize(start + size);
  csv_write(out.data() + start, size, text.data(), text.size());
}

void AppendJsonString(std::string_view id, std::string& out) {
  if (IsPlain(id)) {
    out.append(1, '"').append(id).append(1, '"');
  } else {
    out += nlohmann::json(id).dump();
  }
}

}  // namespace mutuals::edgelist
