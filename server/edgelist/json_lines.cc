#include "server/edgelist/json_lines.h"

#include <re2/re2.h>
#include <simdjson.h>

#include "server/edgelist/column_names.h"
#include "server/edgelist/pair_output.h"
#include "server/edgelist/rows.h"

namespace mutuals::edgelist {
namespace {

// An id may begin with a bracket too, as in {3F2504E0-...} or [bot].
constexpr LazyRE2 kJsonOpening = {R"(^(\{\s*("|$)|\[\s*(["{\[]|$|\d+\s*,)))"};

bool NextText(Lines& lines, Line& line) {
  while (lines.Next(line)) {
    DropByteOrderMark(line.text);
    line.text = Trim(line.text);
    if (!line.text.empty()) return true;
  }
  return false;
}

struct Keys {
  std::string source;
  std::string target;
  std::string time;
};

absl::StatusOr<Keys> ChooseKeys(simdjson::dom::object object, const ReadOptions& options) {
  Names names;
  for (const auto field : object) names.emplace_back(field.key);
  ASSIGN_OR_RETURN(const std::optional<IdColumns> ids, NamedIdColumns(names, {}, options));
  if (!ids || std::max(ids->source, ids->target) >= names.size()) return UnclearColumns(names);
  RETURN_IF_ERROR(CheckRelation(*ids, options.relation));
  return Keys{names[ids->source], names[ids->target], options.time_column};
}

// The value's text, which for a number is kept in `digits`.
absl::StatusOr<std::string_view> TextAt(simdjson::dom::object object, std::string_view key,
                                        const Line& line, std::string& digits) {
  simdjson::dom::element value;
  if (object.at_key(key).get(value) != simdjson::SUCCESS) {
    return ErrorAt(line.number, "the key {} is missing", Quoted(key));
  }
  if (value.is_string()) return value.get_string().value_unsafe();
  if (value.is_int64() || value.is_uint64()) {
    digits = value.is_int64() ? std::to_string(value.get_int64().value_unsafe())
                              : std::to_string(value.get_uint64().value_unsafe());
    return digits;
  }
  return ErrorAt(line.number, "{} is {}, but must be a string or a whole number", Quoted(key),
                 Quoted(simdjson::minify(value)));
}

absl::StatusOr<double> TimeAt(simdjson::dom::object object, std::string_view key,
                              const Line& line) {
  if (double number = 0; object.at_key(key).get(number) == simdjson::SUCCESS) return number;
  std::string unused;
  ASSIGN_OR_RETURN(const std::string_view text, TextAt(object, key, line, unused));
  return ReadTime(text, line.number);
}

}  // namespace

bool LooksLikeJson(const Lines& lines) {
  Lines preview = lines.Preview();
  for (Line line; NextText(preview, line);) {
    if (CommentText(line.text)) continue;
    return RE2::PartialMatch({line.text.data(), line.text.size()}, *kJsonOpening);
  }
  return false;
}

absl::StatusOr<ReadSummary> ReadJsonLines(Lines& lines, const ReadOptions& options, PairSink sink) {
  PairOutput output(sink, /*both_directions=*/false);
  simdjson::dom::parser parser;
  std::optional<Keys> keys;
  std::string padded;
  std::string source_digits;
  std::string target_digits;
  for (Line line; NextText(lines, line);) {
    if (CommentText(line.text)) {
      if (keys) output.CountComment();
      continue;
    }
    padded.assign(line.text).append(simdjson::SIMDJSON_PADDING, ' ');
    simdjson::dom::object object;
    if (const auto error = parser.parse(padded.data(), line.text.size(), false).get(object)) {
      return ErrorAt(line.number,
                     "{} is not one whole JSON object ({}). JSON Lines has an object on each line; "
                     "`jq -c '.[]'` makes it from an array",
                     Quoted(line.text), simdjson::error_message(error));
    }
    if (!keys) {
      ASSIGN_OR_RETURN(keys, ChooseKeys(object, options));
    }
    Pair pair;
    ASSIGN_OR_RETURN(pair.source, TextAt(object, keys->source, line, source_digits));
    ASSIGN_OR_RETURN(pair.target, TextAt(object, keys->target, line, target_digits));
    if (!keys->time.empty()) {
      ASSIGN_OR_RETURN(pair.time, TimeAt(object, keys->time, line));
    }
    RETURN_IF_ERROR(output.Add(pair, line.number));
  }
  RETURN_IF_ERROR(lines.status());
  const Keys used = keys.value_or(Keys());
  return output.Finish(
      fmt::format("JSON Lines, keys {} and {}", Quoted(used.source), Quoted(used.target)));
}

}  // namespace mutuals::edgelist
