#include "server/edgelist/writer.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>

#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

#include "server/base/relations.h"
#include "server/edgelist/cells.h"

namespace mutuals::edgelist {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kOpenings[] = {"=",  "+",  "-",  "@",  "\t", "\r",
                                          "\n", "＝", "＋", "－", "＠"};
constexpr std::string_view kSkippedBeforeOpening = "'\" \0"sv;
constexpr std::string_view kCellBreaks = ";\t\r\n";

bool NeedsGuard(std::string_view text, size_t at) {
  if (at > 0 && kCellBreaks.find(text[at - 1]) == std::string_view::npos) return false;
  text.remove_prefix(std::min(text.find_first_not_of(kSkippedBeforeOpening, at), text.size()));
  return std::any_of(std::begin(kOpenings), std::end(kOpenings),
                     [&](std::string_view opening) { return text.starts_with(opening); });
}

// A guard is an apostrophe before text that would open a formula. Text that already begins with
// apostrophes before such an opening gets one more, so removing exactly one always restores it. A
// spreadsheet that expects semicolons or tabs starts cells inside our quoted ones, so the text
// after each of those, and after a line break, is guarded too. Plain numbers, such as -5, need no
// guard.
std::string AddFormulaGuards(std::string_view id) {
  std::string guarded;
  for (size_t at = 0; at < id.size(); ++at) {
    if (NeedsGuard(id, at) && !IsPlainNumber(id)) guarded += '\'';
    guarded += id[at];
  }
  return guarded;
}

// Whether `id` means the same in every format, with no escape, guard or quote.
bool IsPlain(std::string_view id) {
  return !id.empty() && absl::ascii_isalnum(id[0]) && std::all_of(id.begin(), id.end(), [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.' || c == '@' || c == ':';
  });
}

}  // namespace

std::string_view RemoveFormulaGuards(std::string_view cell, std::string& storage) {
  if (cell.find('\'') == std::string_view::npos) return cell;
  storage.clear();
  for (size_t at = 0; at < cell.size(); ++at) {
    if (cell[at] != '\'' || !NeedsGuard(cell, at)) storage += cell[at];
  }
  return storage;
}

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
