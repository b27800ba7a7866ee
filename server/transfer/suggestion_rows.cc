#include "server/transfer/suggestion_rows.h"

#include <fmt/compile.h>

namespace mutuals::transfer {
namespace {

void AppendMutuals(const v1::Suggestion& suggestion, std::string& out) {
  out += '[';
  for (const std::string& mutual : suggestion.mutuals()) {
    if (out.back() != '[') out += ',';
    edgelist::AppendJsonString(mutual, out);
  }
  out += ']';
}

void AppendCsvRows(std::string_view viewer, const v1::SuggestFriendsResponse& response,
                   std::string& out) {
  int rank = 0;
  for (const v1::Suggestion& suggestion : response.suggestions()) {
    edgelist::AppendCsvCell(viewer, out);
    out += fmt::format(FMT_COMPILE(",{},"), ++rank);
    edgelist::AppendCsvCell(suggestion.node(), out);
    out += fmt::format(FMT_COMPILE(",{},{},{},"), suggestion.score(), suggestion.mutual_count(),
                       v1::Origin_Name(suggestion.origin()));
    if (!suggestion.mutuals().empty()) {
      std::string mutuals;
      AppendMutuals(suggestion, mutuals);
      edgelist::AppendCsvCell(mutuals, out);
    }
    out += '\n';
  }
}

void AppendJsonLine(std::string_view viewer, const v1::SuggestFriendsResponse& response,
                    std::string& out) {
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
    AppendMutuals(suggestion, out);
    out += '}';
  }
  out += R"(],"revision":)";
  edgelist::AppendJsonString(response.revision(), out);
  out += "}\n";
}

}  // namespace

std::string_view SuggestionHeader(edgelist::Format format) {
  return format == edgelist::Format::kCsv
             ? "node,rank,suggestion,score,mutual_count,origin,mutuals\n"
             : "";
}

void AppendSuggestions(edgelist::Format format, std::string_view viewer,
                       const v1::SuggestFriendsResponse& response, std::string& out) {
  if (format == edgelist::Format::kCsv) {
    AppendCsvRows(viewer, response, out);
  } else {
    AppendJsonLine(viewer, response, out);
  }
}

}  // namespace mutuals::transfer
