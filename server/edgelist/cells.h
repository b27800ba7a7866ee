// What the text of one cell looks like. Ids are opaque, so none of this ever changes one: it only
// tells headers from data, and spots ids that another program has spoiled. Pure functions.
#pragma once

#include <absl/time/time.h>
#include <re2/re2.h>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mutuals::edgelist {

using Cells = std::span<const std::string_view>;

// Empty past the end of the row.
inline std::string_view CellAt(Cells cells, size_t column) {
  return column < cells.size() ? cells[column] : std::string_view();
}

inline bool IsBlank(int c) { return c == ' ' || c == '\t'; }
inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

inline bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return IsDigit(c); });
}

inline std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsBlank(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlank(text.back())) text.remove_suffix(1);
  return text;
}

inline bool Matches(std::string_view text, const LazyRE2& pattern) {
  return RE2::FullMatch({text.data(), text.size()}, *pattern);
}

enum class Shape {
  kMissing,  // Empty, NULL, #N/A
  kNumber,   // 7, -1.5, 1,234
  kDate,     // 2024-01-31, 31/01/2024 10:00
  kCode,     // Any other text with a digit or an @: u17, a UUID, an address
  kWord,
};
Shape ShapeOf(std::string_view cell);

inline bool IsNumeric(Shape shape) { return shape == Shape::kNumber || shape == Shape::kDate; }
inline bool IsText(Shape shape) { return shape == Shape::kCode || shape == Shape::kWord; }

// Digits with an optional sign, fraction and exponent.
bool IsPlainNumber(std::string_view cell);

// What `id` looks like, if it is probably not the id that its owner has. It comes from `line`, in a
// file whose ids are mostly numbers or codes if `among_codes`.
std::optional<std::string_view> SignOfDamage(std::string_view id, std::string_view line,
                                             bool among_codes);

// An ISO 8601 date or time, in UTC unless it has an offset.
std::optional<absl::Time> ParseDate(std::string_view cell);

// A finite number in decimal.
std::optional<double> ParseNumber(std::string_view cell);

// The start of `text`, quoted and escaped for a message.
std::string Quoted(std::string_view text);

}  // namespace mutuals::edgelist
