#include "server/edgelist/writer.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>

#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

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

std::string ExportHeader(Relation relation) {
  return fmt::format("{},\"{}\"", NamesOf(relation).source, NamesOf(relation).target);
}

std::optional<Relation> ExportedRelation(std::string_view line) {
  if (!line.ends_with('"')) return std::nullopt;
  for (const Relation relation : {Relation::kEdge, Relation::kBlock, Relation::kDismissal}) {
    if (line.starts_with(NamesOf(relation).source) && line == ExportHeader(relation))
      return relation;
  }
  return std::nullopt;
}

void AppendHeader(Format format, Relation relation, std::string& out) {
  if (format == Format::kCsv) out += ExportHeader(relation) + '\n';
}

void AppendPair(Format format, Relation relation, std::string_view source, std::string_view target,
                std::string& out) {
  if (format == Format::kCsv) {
    AppendCsvCell(source, out);
    out += ',';
    AppendCsvCell(target, out);
    out += '\n';
    return;
  }
  out.append("{\"").append(NamesOf(relation).source).append("\":");
  AppendJsonString(source, out);
  out.append(",\"").append(NamesOf(relation).target).append("\":");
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
