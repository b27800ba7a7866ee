#include "server/transfer/suggestion_rows.h"

#include <fmt/compile.h>

namespace mutuals::transfer {
namespace {

using Ids = google::protobuf::RepeatedPtrField<std::string>;

void AppendJsonArray(const Ids& ids, std::string& out) {
  out += '[';
  for (const std::string& id : ids) {
    if (out.back() != '[') out += ',';
    edgelist::AppendJsonString(id, out);
  }
  out += ']';
}

void AppendArrayCell(const Ids& ids, std::string& out) {
  if (ids.empty()) return;
  std::string array;
  AppendJsonArray(ids, array);
  edgelist::AppendCsvCell(array, out);
}

void AppendCsvRows(std::string_view viewer, const v1::SuggestFriendsResponse& response,
                   bool with_groups, std::string& out) {
  int rank = 0;
  for (const v1::Suggestion& suggestion : response.suggestions()) {
    edgelist::AppendCsvCell(viewer, out);
    out += fmt::format(FMT_COMPILE(",{},"), ++rank);
    edgelist::AppendCsvCell(suggestion.node(), out);
    out += fmt::format(FMT_COMPILE(",{},{},{},"), suggestion.score(), suggestion.mutual_count(),
                       v1::Origin_Name(suggestion.origin()));
    AppendArrayCell(suggestion.mutuals(), out);
    if (with_groups) {
      out += fmt::format(FMT_COMPILE(",{},"), suggestion.shared_group_count());
      AppendArrayCell(suggestion.groups(), out);
    }
    out += '\n';
  }
}

void AppendJsonLine(std::string_view viewer, const v1::SuggestFriendsResponse& response,
                    bool with_groups, std::string& out) {
  out += R"({"node":)";
  edgelist::AppendJsonString(viewer, out);
  out += R"(,"suggestions":[)";
  for (const v1::Suggestion& suggestion : response.suggestions()) {
    if (out.back() != '[') out += ',';
    out += R"({"node":)";
    edgelist::AppendJsonString(suggestion.node(), out);
    out += fmt::format(FMT_COMPILE(R"(,"score":{},"mutual_count":{},"origin":"{}","mutuals":)"),
                       suggestion.score(), suggestion.mutual_count(),
                       v1::Origin_Name(suggestion.origin()));
    AppendJsonArray(suggestion.mutuals(), out);
    if (with_groups) {
      out += fmt::format(FMT_COMPILE(R"(,"shared_group_count":{},"groups":)"),
                         suggestion.shared_group_count());
      AppendJsonArray(suggestion.groups(), out);
    }
    out += '}';
  }
  out += R"(],"revision":)";
  edgelist::AppendJsonString(response.revision(), out);
  out += "}\n";
}

}  // namespace

std::string SuggestionRows::Header() const {
  if (format != edgelist::Format::kCsv) return "";
  return fmt::format("node,rank,suggestion,score,mutual_count,origin,mutuals{}\n",
                     with_groups ? ",shared_group_count,groups" : "");
}

void SuggestionRows::Append(std::string_view viewer, const v1::SuggestFriendsResponse& response,
                            std::string& out) const {
  if (format == edgelist::Format::kCsv) {
    AppendCsvRows(viewer, response, with_groups, out);
  } else {
    AppendJsonLine(viewer, response, with_groups, out);
  }
}

}  // namespace mutuals::transfer
