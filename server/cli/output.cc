#include "server/cli/output.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cmath>

namespace mutuals::cli {
namespace {

// Terminal columns, as fmt counts them when it pads. No character has more columns than bytes.
size_t DisplayWidth(std::string_view text) {
  const size_t padding = fmt::formatted_size("{:<{}}", text, text.size()) - text.size();
  return text.size() - padding;
}

}  // namespace

std::string Printable(std::string_view id) {
  std::string quoted = fmt::format("{:?}", id);
  const bool is_plain = !id.empty() && quoted.size() == id.size() + 2 &&
                        id.find_first_of(" ,") == std::string_view::npos;
  return is_plain ? std::string(id) : quoted;
}

std::string OneLine(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2),
                             {{R"(\")", R"(")"}, {R"(\\)", R"(\)"}});
}

std::string Grouped(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", Grouped(count), noun, count == 1 ? "" : "s");
}

std::string FormatScore(double score) {
  return score == std::floor(score) ? fmt::format("{:.0f}", score) : fmt::format("{:.6g}", score);
}

void PrintTable(const Table& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], DisplayWidth(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", line);
  }
}

std::string ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  // Fails only on types that are unknown to the program, and the API has none.
  google::protobuf::util::MessageToJsonString(message, &json, options);
  return json;
}

void PrintJson(const google::protobuf::Message& message) { fmt::print("{}\n", ToJson(message)); }

}  // namespace mutuals::cli
